import { json } from "../server/api";
import { quoted, text } from "../server/sql";
import { useAnswer } from "../server/useAnswer";
import { Awaited, withFields } from "../widgets";
import { Field, Listing, Removable, type PageProps } from "./page";

interface User {
  name: string;
  roles: string[];
}

interface Rule {
  effect: string;
  scope: string;
  target: string | null;
}

interface Role {
  name: string;
  rules: Rule[];
}

const loadRoles = (signal: AbortSignal) => json<Role[]>("admin/auth/roles", { signal });
const loadBoth = (signal: AbortSignal) =>
  Promise.all([json<User[]>("admin/auth/users", { signal }), loadRoles(signal)]);

function UserRow({ user, roles, change }: { user: User; roles: Role[]; change: PageProps["change"] }) {
  const own = quoted(user.name);
  const isBuiltIn = user.name === "anonymous";
  const others = roles.filter((role) => !user.roles.includes(role.name));
  return (
    <tr>
      <th scope="row">{user.name}</th>
      <td>
        <div className="row wrapping">
          {user.roles.map((role) => (
            <Removable
              key={role}
              label={role}
              onRemove={() => change(`REVOKE ROLE ${quoted(role)} FROM USER ${own}`)}
            />
          ))}
          {others.length > 0 && (
            <form
              className="row"
              onSubmit={withFields(({ role }) => change(`GRANT ROLE ${quoted(role)} TO USER ${own}`))}
            >
              <select name="role" aria-label="Role">
                {others.map(({ name }) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
              </select>
              <button>Add the role</button>
            </form>
          )}
        </div>
      </td>
      <td>
        {isBuiltIn ? (
          <span className="muted">Everyone who has not signed in</span>
        ) : (
          <form
            className="row"
            onSubmit={withFields(({ password }) => change(`ALTER USER ${own} WITH PASSWORD ${text(password)}`))}
          >
            <Field label="New password" name="password" type="password" />
            <button>Set</button>
          </form>
        )}
      </td>
      <td>
        {!isBuiltIn && (
          <button onClick={() => change(`DROP USER ${own}`, `Remove the user ${user.name}?`)}>Remove</button>
        )}
      </td>
    </tr>
  );
}

export function Users({ revision, change }: PageProps) {
  return (
    <>
      <form
        className="row wrapping"
        onSubmit={withFields(({ name, password }) =>
          change(`CREATE USER ${quoted(name)} WITH PASSWORD ${text(password)}`),
        )}
      >
        <Field label="User name" name="name" />
        <Field label="Password" name="password" type="password" />
        <button className="primary">Add the user</button>
      </form>
      <Awaited answer={useAnswer(loadBoth, revision)}>
        {([users, roles]) => (
          <Listing titles={["User", "Roles", "Password", ""]} ifNone="There are no users.">
            {users.map((user) => (
              <UserRow key={user.name} user={user} roles={roles} change={change} />
            ))}
          </Listing>
        )}
      </Awaited>
    </>
  );
}

function selectOn({ scope, target }: Rule): string {
  if (scope.toLowerCase() === "path") return `SELECT ON PATH ${text(target ?? "")}`;
  return scope.toLowerCase() === "table"
    ? `SELECT ON TABLE ${(target ?? "").split(".").map(quoted).join(".")}`
    : "SELECT";
}

function RoleRow({ role, change }: { role: Role; change: PageProps["change"] }) {
  const own = quoted(role.name);
  const revoke = (rule: Rule) =>
    change(`REVOKE ${rule.effect.toLowerCase() === "deny" ? "DENY " : ""}${selectOn(rule)} FROM ROLE ${own}`);
  return (
    <tr>
      <th scope="row">{role.name}</th>
      <td>
        <div className="row wrapping">
          {role.rules.map((rule, i) => (
            <Removable
              key={i}
              label={`${rule.effect} ${rule.target ? `${rule.scope} ${rule.target}` : "everything"}`}
              onRemove={() => revoke(rule)}
            />
          ))}
        </div>
      </td>
      <td>
        <form
          className="row"
          onSubmit={withFields(({ effect, scope, target }) =>
            change(`${effect} ${selectOn({ effect, scope, target })} TO ROLE ${own}`),
          )}
        >
          <select name="effect" aria-label="Effect">
            <option>Grant</option>
            <option>Deny</option>
          </select>
          <select name="scope" aria-label="Scope">
            <option>path</option>
            <option>table</option>
            <option>everything</option>
          </select>
          <Field label="Path or table" name="target" required={false} />
          <button>Add the rule</button>
        </form>
      </td>
      <td>
        <button onClick={() => change(`DROP ROLE ${own}`, `Remove the role ${role.name}?`)}>Remove</button>
      </td>
    </tr>
  );
}

export function Roles({ revision, change }: PageProps) {
  return (
    <>
      <form className="row" onSubmit={withFields(({ name }) => change(`CREATE ROLE ${quoted(name)}`))}>
        <Field label="Role name" name="name" />
        <button className="primary">Add the role</button>
      </form>
      <Awaited answer={useAnswer(loadRoles, revision)}>
        {(roles) => (
          <Listing
            titles={["Role", "Rules", "New rule", ""]}
            ifNone="There are no roles yet. A role's rules say what its users may read."
          >
            {roles.map((role) => (
              <RoleRow key={role.name} role={role} change={change} />
            ))}
          </Listing>
        )}
      </Awaited>
    </>
  );
}
