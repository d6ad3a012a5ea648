// Signs in, keeps the data fresh, and handles the controls in the header.

import { Problem, forgetToken, hasToken, keepToken } from "./api.js";
import { byId } from "./dom.js";
import { loadFabric, loadSelection, selectionOf } from "./load.js";
import { clearPage, drawPage } from "./page.js";
import { NOTHING, amend, go, route } from "./route.js";

const REFRESH_MS = 5000;

let state = {};
let timer;
/** Counts refreshes, so that an outdated response is dropped. */
let turn = 0;

const draw = () => drawPage(state, route());

async function refresh() {
  clearTimeout(timer);
  if (!hasToken()) return;
  const ours = ++turn;
  if (!state.data) byId("freshness").textContent = "Loading…";
  try {
    const data = await loadFabric(route());
    if (ours !== turn) return;
    state = { ...state, data, problem: null, loadedAt: new Date() };
    if (!route().fabric) amend({ fabric: data.fabric });
  } catch (problem) {
    if (ours !== turn) return;
    if (!(problem instanceof Problem)) throw problem;
    if ([401, 403, 422].includes(problem.status)) return signOut(`${problem.message}.`);
    state = { ...state, problem };
  }
  timer = setTimeout(() => document.hidden || refresh(), REFRESH_MS);
  draw();
  await select();
}

async function select() {
  const ours = turn;
  const selection = await loadSelection(state.data?.fabric, route());
  if (ours !== turn || !selection || selection.key !== selectionOf(route())) return;
  state = { ...state, selection };
  draw();
}

function showSignIn(isShown) {
  byId("sign-in").hidden = !isShown;
  byId("sign-out").hidden = isShown;
}

function signOut(why) {
  forgetToken();
  turn++;
  state = {};
  clearPage();
  showSignIn(true);
  byId("refusal").textContent = why;
  byId("namespace").value = route().namespace ?? "";
  byId("token").focus();
}

byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  // A terminal may have wrapped the token.
  const token = byId("token").value.replace(/^\s*Bearer\s|\s/gi, "");
  byId("token").value = "";
  if (!/^[!-~]+$/.test(token)) return signOut("That is not a token; copy it again.");
  keepToken(token);
  amend({ namespace: byId("namespace").value.trim() });
  showSignIn(false);
  refresh();
});
byId("sign-out").addEventListener("click", () => signOut(""));
byId("fabric").addEventListener("change", ({ target }) => go({ ...NOTHING, only: null, fabric: target.value }));
byId("search").addEventListener("input", ({ target }) => {
  amend({ ...NOTHING, q: target.value.trim() });
  draw();
});
byId("search").addEventListener("keydown", ({ key }) => {
  if (key === "Enter") byId("panel").querySelector(".names a")?.click();
});
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = localStorage["railwright-theme"] = isDark ? "light" : "dark";
});

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input")) {
    event.preventDefault();
    byId("search").select();
  } else if (event.key === "Escape" && state.data) {
    event.preventDefault();
    if (event.target === byId("search")) event.target.blur();
    go(selectionOf(route()) ? NOTHING : { q: null, only: null });
  }
});
addEventListener("hashchange", ({ oldURL }) => {
  const [was, now] = [new URLSearchParams(oldURL.split("#")[1]), route()];
  const hasMoved = ["fabric", "namespace"].some((key) => (was.get(key) ?? "") !== (now[key] ?? ""));
  if (hasMoved) state = {};
  draw();
  if (hasMoved) refresh();
  else if (state.selection?.key !== selectionOf(now)) select();
});
addEventListener("visibilitychange", () => document.hidden || refresh());

document.documentElement.dataset.theme = localStorage["railwright-theme"] ?? "";
if (hasToken()) showSignIn(false);
else signOut("");
refresh();
