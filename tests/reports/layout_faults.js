// What a reader would miss at this width: text that is hidden, cut off, beyond the edge, or too small.
(smallest) => {
  const faults = [];
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.push("overflow: the page is wider than the window");
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const text = walker.currentNode.data.trim();
    const element = walker.currentNode.parentElement;
    if (!text || element.closest("style, title, desc, metadata")) continue;
    const fault = (kind) => faults.push(`${kind}: ${text.slice(0, 60)}`);
    if (!element.checkVisibility({ visibilityProperty: true })) {
      // A table that has become a list names its columns in each cell.
      if (!element.closest(".stacks thead")) fault("hidden");
      continue;
    }
    const range = document.createRange();
    range.selectNodeContents(walker.currentNode);
    const box = range.getBoundingClientRect();
    if (box.left < -1 || box.right > width + 1) fault("overflow");
    for (let parent = element; parent !== document.body; parent = parent.parentElement) {
      if (getComputedStyle(parent).overflowX === "visible") continue;
      const { left, right, top, bottom } = parent.getBoundingClientRect();
      if (box.left < left - 1 || box.right > right + 1 || box.top < top - 3 || box.bottom > bottom + 3) fault("cut off");
    }
    const { a, b } = element.getScreenCTM?.() ?? { a: 1, b: 0 };
    if (parseFloat(getComputedStyle(element).fontSize) * Math.hypot(a, b) < smallest) fault("tiny");
  }
  return faults;
}
