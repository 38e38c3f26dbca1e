// The server queues runs once per token. A form that Back restores from the cache is a new form.
addEventListener("pageshow", (event) => {
  if (event.persisted) {
    for (const input of document.querySelectorAll("[name=submission_token]")) input.value += `-${Date.now()}`;
  }
});
