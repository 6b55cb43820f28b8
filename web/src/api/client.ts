import { Signal } from "../state/signal";
import type { Cause } from "./types";

export const unauthorized = new Signal(false);

export class ApiError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly causes: Cause[] = [],
  ) {
    super(message);
  }
}

export interface Options {
  /** A string or a file is sent as it is, anything else as JSON. */
  body?: unknown;
  type?: string;
  accept?: string;
  signal?: AbortSignal;
}

export const AS_TABLE = "application/json;as=Table;g=meta.k8s.io;v=v1";
const MERGE_PATCH = "application/merge-patch+json";

export async function send(method: string, path: string, options: Options = {}): Promise<Response> {
  const { body, type = "application/json", accept = "application/json", signal } = options;
  const response = await fetch(path, {
    method,
    signal,
    cache: "no-store",
    headers: body === undefined ? { Accept: accept } : { Accept: accept, "Content-Type": type },
    body: typeof body === "string" || body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, "The simulator cannot be reached.");
  });
  unauthorized.set(response.status === 401);
  if (response.ok) return response;
  const status = await response.json().catch(() => ({}));
  throw new ApiError(response.status, status.message ?? response.statusText, status.details?.causes);
}

export async function get<T>(path: string, options?: Options): Promise<T> {
  return (await send("GET", path, options)).json();
}

export function patch(path: string, body: unknown, type = MERGE_PATCH): Promise<Response> {
  return send("PATCH", path, { body, type });
}

export function warningsOf(response: Response): string[] {
  const found = (response.headers.get("Warning") ?? "").matchAll(/299 - "((?:[^"\\]|\\.)*)"/g);
  return [...found].map(([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
export const hasCode = (error: unknown, code: number) => error instanceof ApiError && error.code === code;
export const pause = (milliseconds: number) => new Promise((resolve) => setTimeout(resolve, milliseconds));
