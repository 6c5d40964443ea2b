// Making and changing elements. Text always goes in as text, never as markup.

const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** An element from a tag with classes, such as "td.number". Null and false are left out. */
function make(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const isGiven = (value) => value != null && value !== false;
  const element = ["svg", "path"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (isGiven(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(isGiven));
  return element;
}

const fill = (element, ...children) => element.replaceChildren(...children.flat().filter(Boolean));

/**
 * Calls `change`, and keeps what the reader is looking at in its place on the screen.
 * If the focused element is replaced, the new one with its `data-key` takes the focus.
 */
function holdingStill(change) {
  const focused = document.activeElement;
  const top = (element) => element.getBoundingClientRect().top;
  const isInView = focused.closest("main") && top(focused) > 0 && top(focused) < innerHeight;
  const section = all("main > section").findLast((each) => top(each) < innerHeight / 3);
  const [focusedTop, sectionTop] = [top(focused), section && top(section)];
  change();
  const { key } = focused.dataset;
  const heir = key ? all("[data-key]").find((each) => each.dataset.key === key) : focused;
  heir?.focus({ preventScroll: true });
  if (isInView && heir?.offsetParent) scrollBy(0, top(heir) - focusedTop);
  else if (section) scrollBy(0, top(section) - sectionTop);
}

/** Brings a section to the top of the screen, and the keyboard with it. */
function visit(id) {
  byId(id).scrollIntoView();
  byId(id).focus({ preventScroll: true });
}
