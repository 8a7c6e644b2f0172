// The browser's own undo would take back the last typing too, on top of ours.
document.addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && /^[zy]$/i.test(event.key);
  if (isUndo && !event.target.matches("input, textarea")) event.preventDefault();
});

// A file dropped anywhere goes to the view's own zone. The browser would leave the page to open it.
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  const input = document.querySelector(".view:not(.hidden) input[type=file]");
  if (input && !event.target.closest(".dropzone")) {
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change"));
  }
});
