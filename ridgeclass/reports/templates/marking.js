// What the marker sees and presses.

let position = 0, editing;
const undone = [], form = $("editor").firstElementChild;
const current = () => answers[position];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function change(values) {
  undone.push([position, work(current())]);
  put(current().id, {...work(current()), ...values});
  unsaved = true;
  draw();
}

function go(to) {
  const before = current();
  position = Math.min(answers.length - 1, Math.max(0, to));
  const answer = current(), wasOpen = $("answer").querySelector(".others")?.open;
  if (answer.question !== before.question || !$("question").firstChild) {
    $("question").replaceChildren(answer.question.content.cloneNode(true));
  }
  $("answer").replaceChildren(answer.template.content.cloneNode(true));
  $("answer").querySelector(".others")?.toggleAttribute("open", Boolean(wasOpen));
  for (const link of document.querySelectorAll("main a:not([download])")) link.target = "_blank";
  $("reading").scrollTop = 0;
  $("reading").focus({preventScroll: true});
  draw();
}

function draw() {
  const answer = current(), marked = answers.map(other => mark(other) !== null);
  const count = marked.filter(Boolean).length;
  const next = count < answers.length ? "" : unsaved ? ". Now save." : ". Send the saved file to the instructor.";
  $("progress").textContent = `${count} of ${answers.length} marked${next}`;
  $("position").textContent = `Answer ${position + 1} of ${answers.length} · ${answer.id}`;
  $("out-of").textContent = `out of ${answer.rubric.points}` + (answer.rubric.start ? "" : ", counting up from 0");
  [...$("strip").children].forEach((tick, i) => tick.className = i === position ? "here" : marked[i] ? "marked" : "");
  if (document.activeElement !== $("mark")) $("mark").value = mark(answer) ?? "";
  if (document.activeElement !== $("comment")) $("comment").value = work(answer).comment;
  $("items").replaceChildren(...items(answer.rubric).map(drawItem));
  $("earlier").replaceChildren(...earlierComments().map(comment => {
    return element("button", {onclick: () => { $("reading").focus(); change({comment}); }}, comment);
  }));
}

function drawItem(item, i) {
  // Only the lesson's own items have HTML, which was cleaned when the page was made.
  const words = element("span", item.html ? {innerHTML: item.html} : {textContent: item.text});
  const key = i < 9 ? element("kbd", {}, i + 1) : "";
  const button = element("button", {className: "toggle", onclick: () => toggle(item)},
    key, element("b", {}, signed(item.points)), words);
  button.setAttribute("aria-pressed", work(current()).items.includes(item.id));
  const editor = element("button", {className: "edit", onclick: () => edit(item)}, "Edit");
  return element("div", {className: "item"}, button, editor);
}

// Comments on this question that hold what has been typed so far, the commonest first.
function earlierComments() {
  const typed = work(current()).comment.trim(), counts = new Map();
  for (const answer of answers.filter(other => other.rubric.key === current().rubric.key)) {
    const text = work(answer).comment.trim();
    if (text && text !== typed && text.toLowerCase().includes(typed.toLowerCase())) {
      counts.set(text, (counts.get(text) ?? 0) + 1);
    }
  }
  return [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
}

function toggle(item) {
  const on = work(current()).items;
  keepItem(current().rubric, item);  // so that the mark outlasts a change to the lesson's rubric
  change({given: null, items: on.includes(item.id) ? on.filter(id => id !== item.id) : [...on, item.id]});
}

// Items that speak against the mark are taken off, so that the student's feedback agrees with it.
function give(given, agrees) {
  change({given, items: chosen(current()).filter(agrees).map(item => item.id)});
  go(position + 1);
}

function edit(item) {
  editing = item;
  const users = item ? answers.filter(answer => work(answer).items.includes(item.id)).length : 0;
  $("reach").textContent = item ? `This changes every answer that has the item: ${users} on this page.` : "";
  form.words.value = item?.text ?? "";
  form.points.value = item?.points ?? (current().rubric.start ? -1 : 1);
  $("editor").showModal();
}

form.onsubmit = event => {
  event.preventDefault();
  const text = form.words.value.trim(), points = number(form.points.value);
  const item = {id: randomId(), made: Date.now(), ...editing, text, points, html: text === editing?.text && editing.html};
  $("editor").close();
  if (editing) keepItem(current().rubric, item);
  else toggle(item);
  go(position);
};
$("cancel").onclick = () => $("editor").close();

function nextUnmarked(from) {
  const order = answers.map((_, i) => (from + i) % answers.length);
  go(order.find(i => mark(answers[i]) === null) ?? position);
}

const KEYS = {
  enter: () => go(position + 1),
  arrowright: () => go(position + 1),
  arrowleft: () => go(position - 1),
  f: () => give(current().rubric.points, item => item.points >= 0),
  0: () => give(0, item => item.points <= 0),
  a: () => edit(),
  c: () => $("comment").focus(),
  m: () => { $("mark").focus(); $("mark").select(); },
  u: () => nextUnmarked(position + 1),
  z() {
    if (!undone.length) return;
    const [at, before] = undone.pop();
    put(answers[at].id, before);
    unsaved = true;
    go(at);
  },
  s() {
    element("a", {href: URL.createObjectURL(savedFile()), download: $("save").dataset.file}).click();
    unsaved = false;
    draw();
  },
};

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $("editor").open) return;
  // By its place on the keyboard, since some layouts need Shift for a digit.
  const key = event.code.match(/^Digit(\d)$/)?.[1] ?? event.key.toLowerCase();
  if (event.target.matches("input, textarea")) {
    if (key === "escape" || (key === "enter" && !event.shiftKey)) {
      event.preventDefault();
      if (key === "escape" || event.target.reportValidity()) $("reading").focus();
    }
    return;
  }
  if (key === "enter" && event.target.matches("button, a, summary")) return;
  const item = items(current().rubric)[key - 1], action = item ? () => toggle(item) : KEYS[key];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("arrow")) action();  // a held key must not mark answers unread
}

let beforeTyping;
$("mark").onfocus = () => beforeTyping = work(current()).given;
$("mark").oninput = () => {
  const text = $("mark").value.trim(), given = text ? number(text) : null, most = current().rubric.points;
  const valid = given >= 0 && given <= most;
  $("mark").setCustomValidity(valid ? "" : `Give a mark from 0 to ${most}.`);
  change({given: valid ? given : beforeTyping});
};
$("mark").onblur = () => {
  $("mark").setCustomValidity("");
  $("mark").value = mark(current()) ?? "";
};
$("comment").oninput = () => change({comment: $("comment").value});
for (const button of document.querySelectorAll("[data-key]")) button.onclick = KEYS[button.dataset.key];
// After a click, Enter should go to the next answer and not press the same thing again.
addEventListener("click", event => {
  if (event.detail && !$("editor").open && event.target.closest("button, a, summary")) $("reading").focus();
});
addEventListener("beforeunload", event => {
  if (unsaved && !$("warning").hidden) event.preventDefault();
});

$("strip").append(...answers.map((_, i) => element("i", {title: `Answer ${i + 1}`, onclick: () => go(i)})));
await load();
unsaved = answers.some(answer => get(answer.id));
nextUnmarked(0);
addEventListener("keydown", press);
addEventListener("focus", async () => {  // another tab may have been at work
  const before = JSON.stringify([...records.values()]);
  await load();
  if (JSON.stringify([...records.values()]) !== before) draw();
});
