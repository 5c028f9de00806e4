export interface HostReply {
  /** 0: the connection closed with no answer. */
  status: number;
  /** JSON or empty on success, and plain text otherwise. */
  body: string;
}

export const NO_REPLY: HostReply = { status: 0, body: '' };
export const NO_CONTENT: HostReply = { status: 204, body: '' };

export function json(value: unknown): HostReply {
  return { status: 200, body: JSON.stringify(value) };
}

export function refusal(status: number, body: string): HostReply {
  return { status, body };
}
