"""Shows the skin that a webcam sees, until Escape is pressed. Needs opencv-python."""

import cv2

import chromaseg

camera = cv2.VideoCapture(0)
tracker = chromaseg.Tracker("skin", bgr=True)
while cv2.waitKey(1) != 27:
    has_frame, frame = camera.read()
    if not has_frame:
        break
    overlay = tracker.update(frame).overlay()
    cv2.imshow("chromaseg", cv2.cvtColor(overlay, cv2.COLOR_RGB2BGR))
camera.release()
