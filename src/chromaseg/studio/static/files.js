// Uploads the photos among what the user picks or drops. Subfolders are kept.

import { request } from "./api.js";
import { $, counted } from "./dom.js";
import { complain, tell } from "./messages.js";

const isHidden = (path) => path.split("/").some((part) => part[0] === ".");
const isPhoto = ([path, { name, type }]) => !isHidden(path) && /^image\/|\.hei.$/i.test(type || name);

export function connectUploads(onAdded) {
  // Each file comes with its path in the folder.
  async function upload(files) {
    let count = 0;
    for (const [path, file] of files) {
      await request("POST", `photos?name=${encodeURIComponent(path)}`, file).then(() => count++ || onAdded(), complain);
    }
    if (count || !files.length) tell(`Added ${counted(count, "photo")}.`);
    onAdded();
  }

  $("add-photos").onclick = () => $("photo-picker").click();
  $("add-folder").onclick = () => $("folder-picker").click();
  $("photo-picker").onchange = $("folder-picker").onchange = ({ target }) => {
    const files = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
    upload(target.webkitdirectory ? files.filter(isPhoto) : files);
    target.value = "";
  };
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    droppedFiles(event.dataTransfer).then(upload, complain);
  };
}

// A file that is dropped by itself is kept whatever it is, so that the server can say what is wrong.
async function droppedFiles(transfer) {
  const found = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? photosIn(entry) : file ? [[file.name, file]] : [];
  });
  return (await Promise.all(found)).flat();
}

async function photosIn(entry) {
  const path = entry.fullPath.slice(1);
  if (isHidden(path)) return [];
  if (entry.isFile) return [[path, await new Promise((done, fail) => entry.file(done, fail))]].filter(isPhoto);
  const reader = entry.createReader();
  const entries = [];
  // A reader gives its entries in batches, and then an empty one.
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    entries.push(...batch);
  }
  return (await Promise.all(entries.map(photosIn))).flat();
}
