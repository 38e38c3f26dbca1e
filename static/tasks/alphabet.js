// A network's code for each letter, and the visitor's message in that code.
import { createElement, setText } from "../evolution/dom.js";
import { formatCount } from "../evolution/format.js";
import { followVisualizationData } from "../evolution/visualization.js";

const root = document.querySelector("[data-alphabet]");
const [table, encoded] = root.querySelectorAll(".code-table");
const message = root.querySelector("input");
let codes = new Map();

function createCodeItem({ letter, plain, cipher, given, wrong }) {
  const bits = given.map((bit, index) => createElement(wrong[index] ? "mark" : "span", "", String(bit)));
  const item = createElement("li", "", createElement("b", "", letter), createElement("code", "", ...bits));
  item.title = `${plain} should give ${cipher}`;
  return item;
}

function renderEncodedMessage() {
  const characters = [...message.value.toLowerCase().replace(/\s/g, "")];
  const messageCodes = characters.flatMap((character) => codes.get(character) ?? []);
  const wrongCount = messageCodes.filter(({ wrong }) => wrong.includes(true)).length;
  const skippedCount = characters.length - messageCodes.length;
  encoded.replaceChildren(...messageCodes.map(createCodeItem));

  const summary = messageCodes.length ? `${formatCount(messageCodes.length, "letter")} encoded, ${wrongCount || "none"} wrongly.` : "Type some letters.";
  const note = skippedCount ? ` ${formatCount(skippedCount, "character")} left out: the cipher has only a to z.` : "";
  setText(root.querySelector("[data-summary]"), summary + note);
}

message.addEventListener("input", renderEncodedMessage);
followVisualizationData(root, ({ letters }) => {
  codes = new Map(letters.map((code) => [code.letter, code]));
  table.replaceChildren(...letters.map(createCodeItem));
  renderEncodedMessage();
});
