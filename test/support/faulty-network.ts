import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

export interface FaultyNetwork {
  /** The store's address, by way of this network. */
  url: string;
  /** Every open connection goes silent without a word, as when a NAT forgets it. New ones work. */
  forget(): void;
  /** Every open connection is reset. */
  reset(): void;
  /** While true, new connections are accepted and never answered. */
  hangs: boolean;
}

/** A simulated network: a loopback proxy in front of a store, closed when the test ends. */
export async function faultyNetwork(storeUrl: string): Promise<FaultyNetwork> {
  const url = new URL(storeUrl);
  const store = { host: url.hostname, port: Number(url.port) };
  const links = new Map<Socket, Socket | undefined>();
  const proxy = createServer((near) => {
    const far = network.hangs ? undefined : connect(store).on('error', () => near.destroy());
    links.set(near, far);
    near.on('error', () => {}).on('close', () => void (links.delete(near) && far?.destroy()));
    far?.pipe(near).pipe(far);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  url.port = String((proxy.address() as AddressInfo).port);

  const network: FaultyNetwork = {
    url: url.href,
    hangs: false,
    forget() {
      for (const [near, far] of links) {
        near.unpipe();
        far?.unpipe().destroy();
      }
    },
    reset() {
      for (const near of links.keys()) near.resetAndDestroy();
    },
  };
  onTestFinished(() => {
    network.reset();
    proxy.close();
  });
  return network;
}
