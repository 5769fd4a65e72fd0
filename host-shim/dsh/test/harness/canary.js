// Tells by events when processes have started and when they are gone: each holds a connection to the test.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:net';
import { until } from './waiting.js';

export async function startCanary(t) {
  const changes = new EventEmitter();
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.resume().on('error', () => {}).on('close', () => {
      sockets.delete(socket);
      changes.emit('change');
    });
    changes.emit('change');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const alive = (count) => until(changes, () => sockets.size === count, `${count} canaries`);
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    port,
    /** Runs until it is released or killed. */
    command: `bash -c 'cat </dev/tcp/127.0.0.1/${port}'`,
    alive,
    get count() {
      return sockets.size;
    },
    /** Waits for one to start, then has it print text and exit with 0. */
    async release(text = '') {
      await until(changes, () => sockets.size, 'a canary');
      const [socket] = sockets;
      sockets.delete(socket);
      socket.end(text);
    },
  };
}
