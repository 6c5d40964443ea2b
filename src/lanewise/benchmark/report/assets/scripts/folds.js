// What opens and closes in place: a <details>, or a button and the table row after its own.
// Each has a name as `data-fold`, and those of one name open together.

const isOpenAtFirst = (fold) => "openAtFirst" in fold.dataset;

function showFolds() {
  const { toggled } = address;
  for (const fold of all("[data-fold]")) {
    const isOpen = toggled.has(fold.dataset.fold) !== isOpenAtFirst(fold);
    if (fold.matches("details")) {
      fold.open = isOpen;
    } else {
      fold.ariaExpanded = isOpen;
      fold.closest("tr").nextElementSibling.hidden = !isOpen;
    }
  }
}

function toggleFold(control, event) {
  const { fold } = control.closest("[data-fold]").dataset;
  event.preventDefault();
  address.setToggled(fold, !address.toggled.has(fold));
  showFolds();
}
