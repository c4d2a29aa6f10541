import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, start, untilPrinted } from './processes.mjs';
import { findProgram } from './programs.mjs';
import { unprivilegedHome } from './unprivileged.mjs';

/** Debian's `rabbitmq-server` on PATH is a wrapper that runs only the system's own node. */
const DEBIAN = '/usr/lib/rabbitmq/bin';

/** A RabbitMQ of its own, in a temporary folder. It and Erlang listen only on loopback. */
export async function startRabbitMq() {
  const rabbitmq = findProgram('rabbitmq-server', 'rabbitmq-server', [DEBIAN]);
  const epmd = findProgram('epmd', 'rabbitmq-server');
  const home = unprivilegedHome('rabbitmq-');
  const [port, epmdPort, erlangPort] = [await freePort(), await freePort(), await freePort()];
  const inHome = (name) => join(home.cwd, name);
  const env = {
    PATH: process.env.PATH,
    HOME: home.cwd,
    LANG: 'C.UTF-8',
    ERL_EPMD_ADDRESS: '127.0.0.1',
    ERL_EPMD_PORT: epmdPort,
    RABBITMQ_NODENAME: 'test@localhost',
    RABBITMQ_DIST_PORT: erlangPort,
    RABBITMQ_CONF_ENV_FILE: inHome('none'),
    RABBITMQ_CONFIG_FILE: inHome('rabbitmq.conf'),
    RABBITMQ_ENABLED_PLUGINS_FILE: inHome('plugins'),
    RABBITMQ_MNESIA_BASE: inHome('data'),
    RABBITMQ_LOG_BASE: inHome('logs'),
    // With this the script becomes the server, so that a signal reaches it.
    RABBITMQ_ALLOW_INPUT: 'true',
    // The `sbwt` flags keep idle schedulers from spinning.
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS:
      '-noinput -kernel inet_dist_use_interface {127,0,0,1} +sbwt none +sbwtdcpu none +sbwtdio none',
  };

  const started = [];
  async function remove() {
    for (const program of started.reverse()) await program.stop('SIGKILL');
    rmSync(home.cwd, { recursive: true });
  }

  try {
    const settings = `listeners.tcp.1 = 127.0.0.1:${port}\ndisk_free_limit.absolute = 1MB\n`;
    writeFileSync(env.RABBITMQ_CONFIG_FILE, settings, { mode: 0o644 });
    // Erlang would else start a port mapper of its own, as a daemon that outlives it.
    started.push(start(epmd, ['-d'], { ...home, env }));
    await untilPrinted(started[0], 'epmd running');
    started.push(start(rabbitmq, [], { ...home, env }));
    await untilPrinted(started[1], 'completed with 0 plugins');
  } catch (error) {
    await remove();
    throw error;
  }
  return { url: `amqp://127.0.0.1:${port}`, remove };
}
