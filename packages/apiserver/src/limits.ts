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
  /** Objects, arrays and their members. Parsing costs memory by these, not by bytes. */
  conversionValues: 2_000_000,
  /** Larger conversions than this are taken one at a time. */
  smallConversionBytes: MIB / 4,
  smallConversionsAtOnce: 64,

  connections: 8000,
  handshakeMs: 10_000,
  requestMs: 30_000,
} as const;
