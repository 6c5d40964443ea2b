// Draws the whole page from the view, and from nothing else, so that no two parts can disagree.

const address = new Address(showView);
const player = new Player();
let latestView = null;

async function showView(view) {
  const scenario = SCENARIOS.length > 1 ? named(SCENARIOS, view.scenario) : SCENARIOS[0];
  const selection = select(view, scenario);
  latestView = view;
  document.body.ariaBusy = true;
  const sides = await loadSides(selection);
  if (view !== latestView) return; // another was chosen meanwhile
  holdingStill(() => {
    showBoard(scenario);
    showPickers(selection);
    showStage(selection, sides, view);
    showList(view, scenario);
    showFolds();
  });
  document.body.ariaBusy = false;
}

function showBoard(scenario) {
  const number = String(scenario?.number ?? "");
  all("[data-board]").forEach((board) => (board.hidden = board.dataset.board !== number));
  all("#tabs button").forEach((tab) => (tab.ariaPressed = tab.dataset.scenario === number));
  const { offsetLeft, offsetWidth } = document.querySelector("#tabs [aria-pressed=true]");
  byId("tabs").scrollLeft = offsetLeft - (byId("tabs").clientWidth - offsetWidth) / 2;
}

function chooseScenario({ dataset }) {
  address.go({ ...ANY_EPISODE, scenario: SCENARIOS[dataset.scenario]?.label, page: null });
}

/** Goes to a planner's replays: for the reason and in the scenario that a button names, if any. */
function watch({ dataset }) {
  const scenario = SCENARIOS[dataset.scenario]?.label ?? address.view.scenario;
  const planner = PLANNERS[dataset.watch].label;
  address.go({ ...ANY_EPISODE, scenario, planner, why: dataset.why, page: null }, "replays");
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
  "#tabs button": chooseScenario,
  "[data-watch]": watch,
  "[data-visit]": ({ dataset }) => address.go({}, dataset.visit),
  "[data-copy]": copy,
  "button[data-fold], [data-fold] > summary": toggleFold,
};

document.addEventListener("click", (event) => {
  for (const [selector, action] of Object.entries(ACTIONS)) {
    const control = event.target.closest(selector);
    if (control) action(control, event);
  }
});
connectPickers();
connectList();
address.restore();
