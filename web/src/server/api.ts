export interface Login {
  token: string;
  user: string;
  is_admin: boolean;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const SERVER = new URL(".", location.href).href;
export const LOGIN_ENDED = "beacon-login-ended";

// Only the token is kept, and only for this tab.
export const savedLogin = (): Login | null => JSON.parse(sessionStorage.getItem("login") ?? "null");
export const saveLogin = (login: Login | null) => sessionStorage.setItem("login", JSON.stringify(login));

interface Options {
  method?: string;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export async function request(path: string, { method, body, headers, signal }: Options = {}): Promise<Response> {
  const login = headers?.authorization ? null : savedLogin();
  const response = await fetch(`${SERVER}api/${path}`, {
    method: method ?? (body ? "POST" : "GET"),
    body: body ? JSON.stringify(body) : undefined,
    headers: { ...(login && { authorization: `Bearer ${login.token}` }), ...headers },
    // Else the browser asks for a password itself.
    credentials: "omit",
    signal,
  }).catch((error: unknown) => {
    throw signal?.aborted ? error : new ApiError("The server cannot be reached.", 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && login) dispatchEvent(new Event(LOGIN_ENDED));
  throw new ApiError(await response.json().catch(() => `The server answered ${response.status}.`), response.status);
}

export const json = async <T>(path: string, options?: Options): Promise<T> => (await request(path, options)).json();

export const rows = <Row = Record<string, unknown>>(sql: string, signal?: AbortSignal) =>
  json<Row[]>("query", { body: { sql, output: { format: "json" } }, signal });

export async function execute(sql: string): Promise<void> {
  await (await request("query", { body: { sql } })).arrayBuffer();
}

export function logIn(user: string, password: string): Promise<Login> {
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  return json("login", { method: "POST", headers: { authorization: `Basic ${btoa(String.fromCharCode(...bytes))}` } });
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
