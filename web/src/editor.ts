// The SQL editor.

import { autocompletion, type Completion, completionKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  keywordCompletionSource,
  schemaCompletionSource,
  SQLDialect,
  type SQLNamespace,
} from "@codemirror/lang-sql";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { drawSelection, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

import type { SqlError } from "./protocol.ts";
import { t } from "./text.ts";

const TRINO = SQLDialect.define({
  keywords:
    "all analyze and as asc between by call case cast catalog catalogs compare create cross cube desc describe " +
    "diagnose distinct drop else end except exists explain false filter for forecast from full group grouping " +
    "having import in inner insert intersect interval into is join lateral left like limit load not null on or " +
    "order outer over partition reset right rollup schema schemas select session set show stats table tables " +
    "then true union unnest use using values view when where why with",
  types: "array bigint boolean char date decimal double integer map real row timestamp varbinary varchar",
});

/** Left to itself, Chromium takes minutes to type over a selected line of some thousand tokens. */
const typingOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

/** What completion offers beside keywords. All editors share it. */
export const vocabulary = { tables: {} as Record<string, string[]>, others: [] as Completion[] };

export class Editor {
  readonly #view: EditorView;

  constructor(text: string, run: () => unknown, onChange: (text: string) => void = () => undefined) {
    const runs = () => (void run(), true);
    const names = () => {
      const columns = [...new Set(Object.values(vocabulary.tables).flat())];
      const tables: SQLNamespace = vocabulary.tables;
      const others = [...vocabulary.others, ...columns.map((label) => ({ label, type: "property" }))];
      return schemaCompletionSource({ dialect: TRINO, schema: tables, tables: others });
    };
    this.#view = new EditorView({
      doc: text,
      extensions: [
        // Tab is left alone, so that it leads out of the editor.
        keymap.of([{ key: "Mod-Enter", run: runs }, ...completionKeymap, ...defaultKeymap, ...historyKeymap]),
        TRINO.language,
        autocompletion({
          override: [keywordCompletionSource(TRINO, true), (context) => names()(context)],
          icons: false,
        }),
        syntaxHighlighting(classHighlighter),
        typingOverSelection,
        [history(), lineNumbers(), drawSelection(), bracketMatching(), EditorView.lineWrapping],
        EditorView.contentAttributes.of({ "aria-label": t("editor") }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) onChange(state.doc.toString());
        }),
      ],
    });
  }

  get dom(): HTMLElement {
    return this.#view.dom;
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  set text(insert: string) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert } });
    this.clearError();
  }

  focus(): void {
    this.#view.focus();
  }

  clearError(): void {
    this.#view.dispatch(setDiagnostics(this.#view.state, []));
  }

  /** Underlines the word that the error points at, in the statement at `start`. Gives its line. */
  markError({ place, message }: SqlError, start: number): number | undefined {
    const { state } = this.#view;
    if (!place || start > state.doc.length) return undefined;
    const line = state.doc.line(Math.min(state.doc.lines, state.doc.lineAt(start).number + place.line - 1));
    const from = Math.min(line.to, (place.line === 1 ? start : line.from) + place.column - 1);
    const to = state.wordAt(from)?.to ?? Math.min(line.to, from + 1);
    this.#view.dispatch(setDiagnostics(state, [{ from, to, severity: "error", message }]));
    return line.number;
  }
}
