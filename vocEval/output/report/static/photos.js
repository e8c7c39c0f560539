// Whole photographs are not in the file. They are read from the reader's disk, from the first of these that has them:
// the files that the reader picked, the folders that this browser was told about, and folders beside the report.

const PICTURE_SUFFIXES = [".jpg", ".png", ".jpeg", ".JPG", ".bmp", ".webp"];

let pickedFiles = new Map(); // from a file's name to the picked files of that name
let knownFolders = [];
let photoOf = cached(loadPhoto);

/** The browser keeps the folders under this key, so that they are in neither the file nor its address. */
function storageKey() {
  return `vocEval photographs ${location.pathname}`;
}

function rememberFolders(folders) {
  knownFolders = folders.filter((folder) => folder.trim() !== "");
  photoOf = cached(loadPhoto);
  try {
    localStorage.setItem(storageKey(), JSON.stringify(knownFolders));
  } catch {
    // The browser is set to store nothing, so the folders last until the page is closed.
  }
}

/** Take the folders from the link that `voceval report` printed, or else from an earlier visit. */
function recallFolders() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("photos")) {
    rememberFolders(given.getAll("photos"));
    given.delete("photos");
    writeHistory("replaceState", `#${given}`);
    return;
  }
  try {
    knownFolders = JSON.parse(localStorage.getItem(storageKey())) ?? [];
  } catch {
    // The browser is set to store nothing.
  }
}

function pickFiles(files) {
  pickedFiles = new Map();
  for (const file of files) {
    if (!pickedFiles.has(file.name)) pickedFiles.set(file.name, []);
    pickedFiles.get(file.name).push(file);
  }
  photoOf = cached(loadPhoto);
}

function encodePath(path) {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** The URL of a folder such as /data/images or "D:\data\images". It never names another machine. */
function folderUrl(folder) {
  const parts = folder
    .trim()
    .replace(/^"|"$/g, "")
    .split(/[\\/]/)
    .filter((part) => part !== "");
  return `file:///${encodePath(parts.join("/")).replace(/^(\w)%3A/, "$1:")}`;
}

/** The paths that an image's file may have inside its folder. */
function possibleFiles(image) {
  if (report.files[image]) return [report.files[image]];
  const name = report.images[image];
  return [...PICTURE_SUFFIXES.map((suffix) => name + suffix), name];
}

/** The picked file with this path. If several end in it, it is the one nearest to the picked folder. */
function pickedFile(path) {
  const namesakes = pickedFiles.get(path.split("/").at(-1)) ?? [];
  const fitting = namesakes.filter((file) => `/${file.webkitRelativePath}`.endsWith(`/${path}`));
  return fitting.sort((a, b) => a.webkitRelativePath.length - b.webkitRelativePath.length)[0];
}

function possibleUrls(image) {
  const paths = possibleFiles(image);
  const picked = paths.map(pickedFile).filter((file) => file !== undefined);
  const folders = knownFolders.map(folderUrl);
  if (report.files[image]) folders.push(...report.folders.map(encodePath));
  return [
    ...picked.map((file) => URL.createObjectURL(file)),
    ...folders.flatMap((folder) => paths.map((path) => `${folder}/${encodePath(path)}`)),
  ];
}

/** The URL and size of an image's whole photograph, or null if it is not at hand. */
async function loadPhoto(image) {
  for (const url of possibleUrls(image)) {
    const photo = new Image();
    const loaded = await new Promise((resolve) => {
      Object.assign(photo, { onload: () => resolve(true), onerror: () => resolve(false), src: url });
    });
    if (loaded) return { url, size: [photo.naturalWidth, photo.naturalHeight] };
  }
  return null;
}
