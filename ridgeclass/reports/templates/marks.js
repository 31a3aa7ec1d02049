// The marker's work: where it is kept, and the marks that follow from it.

const $ = id => document.getElementById(id);
const answers = [...document.querySelectorAll("template.answer")].map(template => {
  const question = $(template.dataset.question);
  return {id: template.id, template, question, rubric: JSON.parse(question.dataset.rubric)};
});

// Each answer and each item has its own record, so two tabs cannot undo each other's work.
// IndexedDB writes to disk at once, where localStorage can wait long enough for a crash to lose marks.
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
const number = text => Number(text.replace(",", ".").replace("−", "-"));
const signed = points => (points < 0 ? "−" : points > 0 ? "+" : "") + Math.abs(points);

// `given` is a mark that was given outright, and that the items do not change.
const work = answer => get(answer.id) ?? {items: [], given: null, comment: ""};
const itemKey = (rubric, id) => `${rubric.key}/${id}`;

// The lesson's items as the marker has edited them, then those that they added or have used before.
function items(rubric) {
  const found = new Map(rubric.items.map(item => [item.id, item]));
  const own = [...records.values()].filter(record => record.key.startsWith(itemKey(rubric, "")));
  for (const {value} of own.sort((a, b) => a.value.made - b.value.made)) found.set(value.id, value);
  return [...found.values()];
}

function keepItem(rubric, item) {
  put(itemKey(rubric, item.id), {made: Date.now(), ...item});
  unsaved = true;
}

const chosen = answer => work(answer).items.map(id => get(itemKey(answer.rubric, id)));

function mark(answer) {
  const {given} = work(answer), {start, points} = answer.rubric, used = chosen(answer);
  if (given !== null || !used.length) return given;
  const total = used.reduce((sum, item) => sum + item.points, start);
  return Number(Math.min(points, Math.max(0, total)).toFixed(4));
}

function feedback(answer) {
  const lines = chosen(answer).map(item => (item.points ? `**${signed(item.points)}** ` : "") + item.text);
  return [...lines, work(answer).comment.trim()].filter(Boolean).join("\n\n");
}

function savedFile() {
  if (!get("marker")) put("marker", randomId());
  // The apostrophe stops a spreadsheet from running the text as a formula.
  const cell = value => `"${String(value ?? "").replace(/^[-=+@]/, "'$&").replaceAll('"', '""')}"`;
  const now = new Date().toISOString();
  const rows = answers.map(answer => [answer.id, mark(answer), feedback(answer), get("marker"), now].map(cell));
  const lines = ["answer_id,mark,comment,saved_by,saved_at", ...rows.map(row => row.join(","))];
  return new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], {type: "text/csv"});
}

