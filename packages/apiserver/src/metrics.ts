import { Counter, Gauge, Histogram, Registry } from 'prom-client';

export interface Metrics {
  registry: Registry;
  requests: Counter<'route' | 'code'>;
  durations: Histogram<'route'>;
  tokenReviews: Counter<'result'>;
}

export interface Readings {
  streams: () => number;
  streamCapacity: () => number;
  shadowsCurrent: () => boolean;
  /** In epoch milliseconds. */
  certificateExpiry: () => number;
}

export function createMetrics(readings: Readings): Metrics {
  const registry = new Registry();
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });

  gauge('brupop_apiserver_streams', 'Open streams of orders.', readings.streams);
  gauge('brupop_apiserver_stream_capacity', 'How many streams fit in the memory limit.', readings.streamCapacity);
  gauge('brupop_apiserver_shadows_current', '1 while this replica has a current view of the shadows.', () =>
    Number(readings.shadowsCurrent()),
  );
  gauge(
    'brupop_apiserver_certificate_expiry_timestamp_seconds',
    'When the certificate being served expires.',
    () => readings.certificateExpiry() / 1000,
  );
  gauge('process_resident_memory_bytes', 'Resident memory.', () => process.memoryUsage.rss());
  return {
    registry,
    requests: new Counter({
      name: 'brupop_apiserver_requests_total',
      help: 'Finished requests, by route and status code.',
      labelNames: ['route', 'code'],
      registers,
    }),
    durations: new Histogram({
      name: 'brupop_apiserver_request_duration_seconds',
      help: 'How long requests took, by route. Streams are left out.',
      labelNames: ['route'],
      registers,
    }),
    tokenReviews: new Counter({
      name: 'brupop_apiserver_token_reviews_total',
      help: 'Token reviews asked of Kubernetes, by result: accepted, refused or failed.',
      labelNames: ['result'],
      registers,
    }),
  };
}
