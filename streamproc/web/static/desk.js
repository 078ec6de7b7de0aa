// Conveniences only: every page works without this file.

const SLIP_MS = 1_000;

let sentAt = -Infinity;

// A second press this soon is a slip. A later one is meant, as when the first request hangs or was stopped.
addEventListener("submit", (event) => {
  if (event.target.matches("[data-vote]")) return; // votes.js sends these
  if (event.target.method === "post" && performance.now() - sentAt < SLIP_MS) return event.preventDefault();
  sentAt = performance.now();
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
});

addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toUpperCase())}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea")) {
    control.focus();
    control.setSelectionRange(control.value.length, control.value.length);
  } else if (!control.getAnimations().length) {
    control.click(); // desk.css makes a new page's buttons ignore clicks for a moment, and keys follow suit
  }
});

const tickAll = document.querySelector("[data-tick-all]");
if (tickAll) {
  tickAll.parentElement.hidden = false;
  tickAll.addEventListener("change", () => {
    for (const box of tickAll.form.querySelectorAll("[name=keys]")) box.checked = tickAll.checked;
  });
}

// The whole page takes a drop, since a near miss would open the file instead. A second drop adds to the first.
const picker = document.querySelector(".drop input");
if (picker) {
  const list = () => (document.querySelector(".chosen").textContent = [...picker.files].map((file) => file.name).join(", "));
  picker.addEventListener("change", list);
  addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    const all = new DataTransfer();
    for (const file of [...picker.files, ...event.dataTransfer.files]) all.items.add(file);
    picker.files = all.files;
    list();
  });
}

function reloadWhilePapersArrive() {
  if (document.querySelector("[data-reload]") && document.querySelector(".empty")) setTimeout(() => location.reload(), 1500);
}
reloadWhilePapersArrive();
addEventListener("pagereplaced", reloadWhilePapersArrive);
