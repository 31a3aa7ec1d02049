// The marker's work: where it is kept, and the marks that follow from it.

const $ = id => document.getElementById(id);
const answers = [...document.querySelectorAll("template.answer")].map(template => {
  const question = $(template.dataset.question);
  return {id: template.id, template, question, rubric: JSON.parse(question.dataset.rubric)};
});

// Each answer and each item has its own record, so two tabs cannot undo each other's work.
// IndexedDB writes to disk at once, where localStorage can wait long enough for a crash to lose marks.
// Pages of earlier releases use the same records: add fields to them, and change none.
const records = new Map();
let database, unsaved = false;

const done = request => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

function notKept() {
  $("warning").hidden = false;
}

async function load() {
  try {
    if (!database) {
      const opening = indexedDB.open("ridgelib-marking");
      opening.onupgradeneeded = () => opening.result.createObjectStore("records", {keyPath: "key"});
      database = await done(opening);
    }
    for (const record of await done(database.transaction("records").objectStore("records").getAll())) {
      if (!(records.get(record.key)?.time >= record.time)) records.set(record.key, record);
    }
  } catch {
    notKept();
  }
}

const get = key => records.get(key)?.value;

function put(key, value) {
  records.set(key, {key, value, time: Date.now()});
  unsaved = true;
  try {
    const transaction = database.transaction("records", "readwrite", {durability: "strict"});
    transaction.onabort = notKept;
    transaction.objectStore("records").put(records.get(key));
    transaction.commit();
  } catch {
    notKept();
  }
}

const randomId = () => "m" + crypto.getRandomValues(new Uint32Array(2)).join("");
const isMarkers = item => item.id.startsWith("m");  // a lesson's item has a hexadecimal id
const number = text => Number(text.replace(",", ".").replace("−", "-"));
const signed = points => (points < 0 ? "−" : points > 0 ? "+" : "") + Math.abs(points);

// `given` is a mark that was given outright, and that the items do not change.
const work = answer => get(answer.id) ?? {items: [], given: null, comment: ""};
const itemKey = (rubric, id) => `${rubric.key}/${id}`;
const plain = item => item && {points: item.points, text: item.text};
const alike = (first, second) => first.points === second.points && first.text === second.text;

// The lesson's items as the marker has edited them, then the others that this browser holds.
// `inLesson` is the lesson's own form of an item, and `ids` are all the ids under which answers may have it.
function allItems(rubric) {
  const found = rubric.items.map(item => ({...item, inLesson: item, ids: [item.id]}));
  const held = [...records.values()].filter(record => record.key.startsWith(itemKey(rubric, "")));
  for (const {value} of held.sort((a, b) => a.value.made - b.value.made)) {
    const same = found.find(item => item.id === value.id);
    // Since it was used, the lesson has changed its points, or has taken it in. The lesson's form then counts.
    const successor = found.find(item => item.inLesson && [value.text, value.was].includes(item.inLesson.text));
    // The lesson took in an earlier form of it, which no other item has now. The marker's form then counts.
    const kept = found.find(item => item.inLesson && (successor ?? item) === item
      && value.earlier?.some(form => alike(form, item.inLesson))
      && !held.some(other => alike(other.value, item.inLesson)));
    if (same) Object.assign(same, value);
    else if (kept) Object.assign(kept, value).ids.push(value.id);
    else if (successor) successor.ids.push(value.id);
    else found.push({...value, ids: [value.id]});
  }
  return found;
}

const has = (answer, item) => item.ids.some(id => work(answer).items.includes(id));

// An item that the lesson has dropped stays only while an answer has it.
const items = rubric => allItems(rubric).filter(item => !item.deleted && (
  item.inLesson || isMarkers(item) || answers.some(answer => has(answer, item))));

// An item that speaks against full marks, or against none, is off when that mark is given.
function chosen(answer) {
  const {given} = work(answer);
  const disagrees = item => (given === answer.rubric.points && item.points < 0) || (given === 0 && item.points > 0);
  return allItems(answer.rubric).filter(item => has(answer, item) && !item.deleted && !disagrees(item));
}

function itemsTotal(answer) {
  const {start, points} = answer.rubric, used = chosen(answer);
  const total = used.reduce((sum, item) => sum + item.points, start);
  return used.length ? Number(Math.min(points, Math.max(0, total)).toFixed(4)) : null;
}

const mark = answer => work(answer).given ?? itemsTotal(answer);
const itemsAddUp = answer => mark(answer) === itemsTotal(answer);

// Points that do not add up to the mark would mislead the student, who then gets only the words.
function feedback(answer) {
  const points = item => item.points && itemsAddUp(answer) ? `**${signed(item.points)}** ` : "";
  const lines = chosen(answer).map(item => points(item) + item.text);
  return [...lines, work(answer).comment.trim()].filter(Boolean).join("\n\n");
}

// The items that the marker added or changed. Every row has them, so that they survive the loss of any.
function changedItems(rubric) {
  const changed = items(rubric).filter(item => item.inLesson ? !alike(item, item.inLesson) : isMarkers(item));
  const json = JSON.stringify(changed.map(item => ({item: plain(item), was: plain(item.inLesson), earlier: item.earlier})));
  // In ASCII, a λ survives whichever encoding a spreadsheet saves in.
  return changed.length ? json.replace(/[^ -~]/g, c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0")) : "";
}

function savedFile() {
  if (!get("marker")) put("marker", randomId());
  // The apostrophe stops a spreadsheet from running the text as a formula.
  const cell = value => `"${String(value ?? "").replace(/^'*[-=+@]/, "'$&").replaceAll('"', '""')}"`;
  const now = new Date().toISOString();
  const row = answer => [answer.id, mark(answer), feedback(answer), get("marker"), now, changedItems(answer.rubric)];
  const lines = ["answer_id,mark,comment,saved_by,saved_at,items", ...answers.map(answer => row(answer).map(cell).join(","))];
  return new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], {type: "text/csv"});
}

