// Lists the chosen file's columns as targets. The server parses it, so both see the same header.
const form = document.querySelector("[data-columns-url]");
const { file: fileInput, target: targetSelect } = form.elements;
const errorNote = form.querySelector(".errornote");
const defaultOption = targetSelect.options[0];

async function fetchColumns() {
  try {
    const response = await fetch(form.dataset.columnsUrl, { method: "POST", body: new FormData(form) });
    if (response.status === 413) return { columns: [], error: await response.text() };
    return await response.json();
  } catch {
    return { columns: [], error: "The file’s columns could not be loaded. Reload the page and try again." };
  }
}

async function renderColumns() {
  const [file] = fileInput.files;
  const previousTarget = targetSelect.value || form.dataset.target;
  targetSelect.replaceChildren(defaultOption);
  if (!file) return;
  const { columns, error } = await fetchColumns();
  if (file !== fileInput.files[0]) return;
  errorNote.textContent = error;
  errorNote.hidden = !error;
  if (error) return;
  targetSelect.replaceChildren(...columns.map((name) => new Option(name, name)));
  targetSelect.value = columns.includes(previousTarget) ? previousTarget : columns.at(-1);
}

fileInput.addEventListener("change", renderColumns);
// Going back to the page restores the chosen file.
addEventListener("pageshow", renderColumns);
