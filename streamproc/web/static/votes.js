// Sends a vote without leaving its paper, so that a lost reply loses nothing and can be told from a refusal.
// The desk counts a vote once however often it is sent, so every retry is safe. Without this file, the forms still work.

const PATIENCE_MS = 15_000;
const SLOW_MS = 1_000;

let sending = null; // the request under way: { stop, since }
let isInDoubt = false; // whether a vote from this page may have arrived, though no reply said so
let shownAt = location.pathname + location.search;

const noteBox = () => document.querySelector("#vote [name=note]");

addEventListener("submit", (event) => {
  if (!event.target.matches("[data-vote]")) return;
  event.preventDefault();
  // A second press this soon is a slip. A later one gives up on a request that hangs.
  if (sending && performance.now() - sending.since < SLOW_MS) return;
  sending?.stop.abort();
  send(event.target, event.submitter);
});

addEventListener("keydown", (event) => event.key === "Escape" && !event.target.matches("textarea") && sending?.stop.abort());

// Each entry of the history is a page of its own, and one that was kept in memory may be out of date.
addEventListener("popstate", () => location.pathname + location.search !== shownAt && location.reload());
addEventListener("pageshow", (event) => event.persisted && document.querySelector("[data-vote]") && location.reload());

async function send(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const sentNote = form.id === "vote" ? noteBox().value : null;
  const wasInDoubt = isInDoubt;
  const request = (sending = { stop: new AbortController(), since: performance.now() });
  const timers = [setTimeout(() => sending === request && tell("Saving…"), SLOW_MS), setTimeout(() => request.stop.abort(), PATIENCE_MS)];
  const retry = () => form.requestSubmit(button);
  isInDoubt = true;
  let reply, page;
  try {
    reply = await fetch(form.action, { method: "POST", body, signal: request.stop.signal });
    page = new DOMParser().parseFromString(await reply.text(), "text/html");
  } catch {
    page = null;
  }
  timers.forEach(clearTimeout);
  if (sending !== request) return;
  sending = null;

  const cause = page?.querySelector("main [role=alert]")?.textContent ?? "";
  if (page?.querySelector("[data-refusal]")) {
    show(page, noteIfSamePaper(page));
  } else if (page?.querySelector("#main") && reply.redirected) {
    advance(page, new URL(reply.url), sentNote);
  } else if (reply?.status === 401) {
    isInDoubt = wasInDoubt;
    tell(`${wasInDoubt ? "Could not confirm that your vote was saved." : "Not saved."} You have been signed out.`, retry, true);
  } else if (cause && reply.status < 500 && !wasInDoubt) {
    isInDoubt = false;
    tell(`Not saved. ${cause}`, retry);
  } else {
    tell(`Could not confirm that your vote was saved. ${cause || "The desk did not answer."} Trying again is safe: it counts once.`, retry);
  }
}

// Back leads to the paper that was voted on. Words that were typed after the vote left go into the next paper's note.
function advance(page, url, sentNote) {
  const typed = noteBox()?.value ?? "";
  const votedOn = sentNote !== null && document.querySelector("article").dataset.page;
  if (sentNote === null) show(page, noteIfSamePaper(page));
  else show(page, typed.startsWith(sentNote) ? typed.slice(sentNote.length).trimStart() : "");
  url.searchParams.delete("repeat");
  if (votedOn && !url.pathname.endsWith("/paper")) {
    history.replaceState(null, "", votedOn);
    history.pushState(null, "", url);
  } else {
    history.replaceState(null, "", url);
  }
  shownAt = location.pathname + location.search;
}

// An undo leads to another paper, which must not get this one's note.
function noteIfSamePaper(page) {
  const [shown, next] = [document, page].map((one) => one.querySelector("article")?.dataset.key);
  return shown === next ? (noteBox()?.value ?? "") : "";
}

function show(page, note) {
  const oldBox = noteBox();
  const wasTyping = oldBox && document.activeElement === oldBox;
  isInDoubt = false;
  document.title = page.title;
  document.querySelector("header").replaceWith(page.querySelector("header"));
  document.querySelector("#main").replaceWith(page.querySelector("#main"));
  scrollTo(0, 0);
  const box = noteBox() ?? (wasTyping ? spareBox() : null);
  if (box) box.value = note;
  if (wasTyping) box.focus();
  dispatchEvent(new Event("pagereplaced"));
}

// With no paper to write on, the rest of a note would otherwise be taken for shortcuts.
function spareBox() {
  const label = Object.assign(document.createElement("label"), { textContent: "There is no paper left for this note" });
  document.querySelector("#main").append(label);
  return label.appendChild(document.createElement("textarea"));
}

function tell(message, retry, mustSignIn) {
  const notice = Object.assign(document.createElement("div"), { className: `notice row sending ${retry ? "warning" : ""}` });
  notice.setAttribute("role", retry ? "alert" : "status");
  notice.append(Object.assign(document.createElement("p"), { textContent: message }));
  if (mustSignIn) notice.append(Object.assign(document.createElement("a"), { href: "/sign-in", target: "_blank", textContent: "Sign in, in a new tab" }));
  if (retry) notice.append(Object.assign(document.createElement("button"), { className: "small", textContent: "Try again", onclick: retry }));
  document.querySelector(".sending")?.remove();
  document.querySelector("#main").append(notice);
}
