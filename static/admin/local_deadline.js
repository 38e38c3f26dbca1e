// Shows the deadline in the browser's time zone, and submits it with its offset. Without this script it is in UTC.
const input = document.querySelector("[name=deadline]");
const MS_PER_MINUTE = 60_000;

if (input) {
  // A form that the server returns with errors has the submitted value, which ends in "Z".
  const deadline = new Date(input.defaultValue.replace(/Z?$/, "Z"));
  if (!Number.isNaN(deadline.valueOf())) {
    input.value = new Date(deadline - deadline.getTimezoneOffset() * MS_PER_MINUTE).toISOString().slice(0, 16);
  }
  document.getElementById("id_deadline_helptext").textContent = `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  input.form.addEventListener("formdata", ({ formData }) => {
    if (input.value) formData.set("deadline", new Date(input.value).toISOString());
  });
}
