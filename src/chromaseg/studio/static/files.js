// Finds the photos among what the user picks or drops.

export const isPhoto = ({ name, type }) => name[0] !== "." && /^image\/|\.hei.$/i.test(type || name);

// A file that is dropped by itself is kept whatever it is, so that the server can say what is wrong.
export async function droppedFiles(transfer) {
  const found = [...transfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? photosIn(entry) : (item.getAsFile() ?? []);
  });
  return (await Promise.all(found)).flat();
}

async function photosIn(entry) {
  if (entry.name[0] === ".") return [];
  if (entry.isFile) return [await new Promise((done, fail) => entry.file(done, fail))].filter(isPhoto);
  const reader = entry.createReader();
  const entries = [];
  // A reader gives its entries in batches, and then an empty one.
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    entries.push(...batch);
  }
  entries.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return (await Promise.all(entries.map(photosIn))).flat();
}
