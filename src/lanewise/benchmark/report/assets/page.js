// Connects the page's tabs, lists and buttons.

const player = new Player();
const [scenarioChoice, plannerChoice] = [byId("scenario"), byId("planner")];
const [tabs, caseButtons] = [all("#tabs button"), all("#cases button")];

function press(buttons, chosen) {
  buttons.forEach((button) => (button.ariaPressed = button === chosen));
}

function showBoard(tab) {
  const { scenario } = tab.dataset;
  press(tabs, tab);
  all("[data-board]").forEach((section) => (section.hidden = section.dataset.board !== scenario));
  if (scenario) scenarioChoice.value = scenario;
  listCases();
}

function listCases() {
  for (const button of caseButtons) {
    const { scenario, planner } = button.dataset;
    button.hidden = scenario !== scenarioChoice.value || planner !== plannerChoice.value;
  }
  showCase(caseButtons.find((button) => !button.hidden));
}

function showCase(button) {
  const sides = button ? byId(`case-${button.dataset.case}`).content : new DocumentFragment();
  press(caseButtons, button);
  byId("no-cases").hidden = Boolean(button);
  player.load(document.importNode(sides, true));
}

function watch(button) {
  plannerChoice.value = button.dataset.watch;
  scenarioChoice.value = button.dataset.scenario;
  listCases();
  byId("replays").scrollIntoView();
}

function reveal(button) {
  const row = button.closest("tr").nextElementSibling;
  row.hidden = !row.hidden;
  button.ariaExpanded = !row.hidden;
}

async function copy(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    // A browser may keep its clipboard from a page, but never from the keyboard.
    getSelection().selectAllChildren(code);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

const ACTIONS = {
  "#tabs button": showBoard,
  "#cases button": showCase,
  "[data-watch]": watch,
  "[data-reveal]": reveal,
  "[data-copy]": copy,
};

document.addEventListener("click", ({ target }) => {
  for (const [selector, action] of Object.entries(ACTIONS)) {
    const button = target.closest(selector);
    if (button) action(button);
  }
});
scenarioChoice.addEventListener("change", listCases);
plannerChoice.addEventListener("change", listCases);
showBoard(tabs[0]);
