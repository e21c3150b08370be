import { SERVER } from "../server/api";

// After the #, so that it reaches no server's log.
export const linkTo = (sql: string) => `${SERVER}#${new URLSearchParams({ sql })}`;
export const linkedQuery = () => new URLSearchParams(location.hash.slice(1)).get("sql");
