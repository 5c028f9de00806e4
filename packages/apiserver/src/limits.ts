const MIB = 1024 * 1024;

/** Everything that bounds what a caller can make this process do or hold. */
export const LIMITS = {
  /** One update takes about ten requests. */
  requestsPerNode: { burst: 200, perSecond: 5 },
  /** An agent holds one. The others are what a reboot or a broken network leaves behind. */
  streamsPerNode: 3,
  /** Of orders that a stream's reader has not taken. */
  unreadBytesPerStream: 256 * 1024,
  streamMs: 60 * 60_000,

  /** Nodes, tokens or addresses in each table. */
  remembered: 10_000,
  tokenLength: 8192,
  acceptedTokenMs: 60_000,
  refusedTokenMs: 5000,
  reviewsAtOnce: 16,
  reviewsWaiting: 512,
  failedReviewsPerAddress: { burst: 30, perSecond: 1 },

  conversionBytes: 32 * MIB,
  conversionObjects: 20_000,
  /** Also bounds the parser, which can take twenty times the text. */
  convertedObjectBytes: MIB,
  /** Larger conversions than this are taken one at a time. */
  smallConversionBytes: MIB / 4,
  smallConversionsAtOnce: 64,

  /** Besides the streams. */
  otherConnections: 500,
  /** Long, because a handshake that is cut off when everybody is busy only has to be made again. */
  handshakeMs: 30_000,
  requestMs: 30_000,
} as const;

/** Measured on Node 24. Three quarters of it are the buffers and state of OpenSSL and Node's TLS layer. */
const STREAM_BYTES = 57 * 1024;

/** For the runtime, 5,000 shadows, a large conversion and the other connections. */
const RESERVED_BYTES = 112 * MIB;

/**
 * How many streams fit in a memory limit, which is 0 or absurdly high where there is none. A replica that took more
 * would be killed, and its agents would then bring down the next.
 */
export function streamCapacity(memoryLimitBytes: number): number {
  const fitting = Math.floor(((memoryLimitBytes || Infinity) - RESERVED_BYTES) / STREAM_BYTES);
  return Math.max(100, Math.min(fitting, LIMITS.remembered));
}
