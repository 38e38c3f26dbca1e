// A JSON websocket with a heartbeat and automatic reconnection (see evolution/web/sockets.py).

const MIN_RETRY_DELAY_MS = 250;
const MAX_RETRY_DELAY_MS = 4000;
// A ping is sent after this long without a message.
const IDLE_MS = 4000;
// For the handshake, and for any message after a ping. It doubles after each timeout, so that a
// large first message still arrives over a slow connection.
const MIN_TIMEOUT_MS = 8000;
const MAX_TIMEOUT_MS = 64_000;

// Close codes from this one on mean that reconnecting would not help.
const CLOSE_REJECTED = 4400;

/**
 * Open a websocket, and return {send, close}.
 * `getPath()` is called for each attempt. `onState` receives "open", "lost" or "refused".
 */
export function connect(getPath, { onMessage, onState = () => {} }) {
  let socket;
  // At any time one of three is pending: the next ping, the timeout, or the next attempt.
  let timer;
  let retryDelay = MIN_RETRY_DELAY_MS;
  let timeout = MIN_TIMEOUT_MS;

  function schedule(callback, delay) {
    clearTimeout(timer);
    timer = setTimeout(callback, delay);
  }

  function open() {
    socket = new WebSocket(location.origin.replace(/^http/, "ws") + getPath());
    schedule(handleTimeout, timeout);
    socket.onopen = () => {
      schedule(sendPing, IDLE_MS);
      onState("open");
    };
    socket.onmessage = (event) => {
      const message = JSON.parse(event.data);
      schedule(sendPing, IDLE_MS);
      timeout = MIN_TIMEOUT_MS;
      if (message.type !== "error") retryDelay = MIN_RETRY_DELAY_MS;
      if (message.type !== "pong") onMessage(message);
    };
    socket.onclose = ({ code }) => {
      if (code < CLOSE_REJECTED) return reconnect();
      close();
      onState("refused");
    };
  }

  function sendPing() {
    send({ type: "ping" });
    schedule(handleTimeout, timeout);
  }

  function handleTimeout() {
    timeout = Math.min(2 * timeout, MAX_TIMEOUT_MS);
    reconnect();
  }

  function reconnect() {
    close();
    // With jitter, so that a restarted server does not get every client at once.
    schedule(open, retryDelay * (1 + Math.random()));
    retryDelay = Math.min(2 * retryDelay, MAX_RETRY_DELAY_MS);
    onState("lost");
  }

  /** Return whether the message was sent. If not, send it again on the next "open". */
  function send(message) {
    const isOpen = socket.readyState === WebSocket.OPEN;
    if (isOpen) socket.send(JSON.stringify(message));
    return isOpen;
  }

  /** Close without waiting for the close event, which is late on a dead connection. */
  function close() {
    clearTimeout(timer);
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  open();
  return { send, close };
}
