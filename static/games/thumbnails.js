// Draws each templates/games/thumbnail.html on the page with its game's board module.

for (const root of document.querySelectorAll("[data-preview]")) {
  import(root.dataset.boardModule).then(({ renderThumbnail }) => {
    root.append(renderThumbnail(JSON.parse(root.dataset.position)));
  });
}
