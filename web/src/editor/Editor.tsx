import { autocompletion, closeBrackets, closeCompletion, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { sql as sqlLanguage, SQLDialect } from "@codemirror/lang-sql";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useImperativeHandle, useRef, type Ref } from "react";
import type { Catalog } from "../archive/catalog";
import { complete, type Column } from "./completion";

export interface EditorHandle {
  read: () => string;
  write: (sql: string) => void;
}

interface Props {
  ref: Ref<EditorHandle>;
  firstSql: string;
  catalog?: Catalog;
  columns?: Column[];
  mark?: { position: number; message: string };
  onChange: (sql: string) => void;
  onRun: () => void;
  onCancel: () => void;
}

const DIALECT = SQLDialect.define({
  keywords: `all and as asc between by case cast copy create desc describe distinct drop else end except exclude explain
    external false filter from group having in insert interval into is join left like limit location not null offset on
    or order over partition qualify replace select set show stored summarize table then to true union using values view
    when where with`.replace(/\s+/g, " "),
  types: "bigint boolean date double float geometry integer timestamp varchar",
});

const LOOK = [
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.typeName, tags.null, tags.bool], color: "var(--accent)", fontWeight: "600" },
      { tag: [tags.string, tags.number], color: "var(--literal)" },
      { tag: tags.comment, color: "var(--muted)" },
    ]),
  ),
  EditorView.theme({
    "&": { height: "100%" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
    ".cm-content": { caretColor: "var(--text)" },
    ".cm-placeholder": { color: "var(--muted)" },
    ".cm-gutters": { background: "var(--page)", color: "var(--muted)", border: "none" },
    ".cm-lintRange.cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
    ".cm-tooltip": { background: "var(--panel)", border: "1px solid var(--line)" },
  }),
];

/** It owns its text: React renders late, and a text that came back as a property would undo newer keystrokes. */
export function Editor({ ref, ...props }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const latest = useRef(props);
  useEffect(() => {
    latest.current = props;
  });

  useEffect(() => {
    const language = sqlLanguage({ dialect: DIALECT, upperCaseKeywords: true });
    const autocomplete = (context: CompletionContext) =>
      complete(context, latest.current.catalog, latest.current.columns ?? []);
    const action = (key: string, own: "onRun" | "onCancel") => ({
      key,
      run: () => (closeCompletion(editor), latest.current[own](), true),
    });
    // In a shadow root, CodeMirror needs no inline style sheet, which the security policy forbids.
    const root = host.current!.shadowRoot ?? host.current!.attachShadow({ mode: "open" });
    const editor: EditorView = new EditorView({
      root,
      parent: root,
      doc: latest.current.firstSql,
      extensions: [
        language,
        language.language.data.of({ autocomplete }),
        autocompletion({ icons: false }),
        keymap.of([action("Mod-Enter", "onRun"), action("Escape", "onCancel"), ...defaultKeymap, ...historyKeymap]),
        [history(), lineNumbers(), bracketMatching(), closeBrackets(), EditorView.lineWrapping, LOOK],
        EditorView.domEventHandlers({ blur: () => void closeCompletion(editor) }),
        placeholder("SELECT …"),
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of(
          ({ docChanged, state }) => docChanged && latest.current.onChange(state.doc.toString()),
        ),
      ],
    });
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useImperativeHandle(ref, () => ({
    read: () => view.current!.state.doc.toString(),
    write(sql) {
      const editor = view.current!;
      if (editor.state.doc.toString() !== sql)
        editor.dispatch({ changes: { from: 0, to: editor.state.doc.length, insert: sql } });
    },
  }));

  const { position, message } = props.mark ?? {};
  useEffect(() => {
    const editor = view.current!;
    const from = Math.min(position ?? 0, editor.state.doc.length);
    const to = from + (/^(\w+|'[^']*'|"[^"]*"|.)/.exec(editor.state.sliceDoc(from))?.[0].length ?? 0);
    editor.dispatch(setDiagnostics(editor.state, message ? [{ from, to, message, severity: "error" }] : []));
  }, [position, message]);

  return <div className="editor" ref={host} />;
}
