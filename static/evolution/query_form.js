// A form marked `data-query-form` mirrors the query string, and submits each choice as it is made.
for (const form of document.querySelectorAll("form[data-query-form]")) {
  form.addEventListener("change", ({ target }) => target.type !== "search" && form.requestSubmit());
}

// The back-forward cache restores the choices that led away from this page, not those it shows.
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll(".lab form:not([data-rows-url])")) form.reset();
});
