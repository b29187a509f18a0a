"""Reading and writing files: images, masks, video, tables and COCO."""
