// The view, which is all that the reader has chosen, lives in the address after its "#".

class Address {
  /** Texts by field. A field that is left out has its default. */
  view = {};
  #show;

  /** `show(view)` has to bring the whole page in line with a view, and may take its time. */
  constructor(show) {
    this.#show = show;
    // The browser would scroll back before the page has its old height again.
    history.scrollRestoration = "manual";
    addEventListener("scrollend", () => this.amend({}));
    addEventListener("popstate", () => this.restore());
  }

  async restore() {
    const { state } = history;
    this.view = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
    await this.#show(this.view);
    if (state) scrollTo(0, state.scrollY);
    else if (this.view.seed) visit("replays");
  }

  /** Goes on to another view, from which Back returns, and to a `section` of it. */
  async go(changes, section) {
    this.amend({});
    this.#write("pushState", changes);
    await this.#show(this.view);
    if (section) visit(section);
    this.amend({});
  }

  /** Notes what the page shows already. */
  amend(changes) {
    this.#write("replaceState", changes);
  }

  /** The names of the folds that the reader has opened or closed. */
  get toggled() {
    return new Set(this.view.toggled?.split(" "));
  }

  setToggled(name, isToggled) {
    const { toggled } = this;
    toggled[isToggled ? "add" : "delete"](name);
    this.amend({ toggled: [...toggled].join(" ") || null });
  }

  /** Null takes a field away. */
  #write(method, changes) {
    const fields = Object.entries({ ...this.view, ...changes }).filter(([, text]) => text != null);
    const parameters = new URLSearchParams(fields);
    this.view = Object.fromEntries(parameters);
    const url = location.href.split("#")[0] + (fields.length ? `#${parameters}` : "");
    try {
      history[method]({ scrollY }, "", url);
    } catch {
      // A browser may refuse after very many changes, or in a preview. The page works without.
    }
  }
}
