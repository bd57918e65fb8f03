// Elements are made here and nowhere else, so what users write can only ever be text.

type Child = Node | string | null | undefined | false;

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "innerHTML" | "outerHTML">> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...(children.filter((child) => !!child) as (Node | string)[]));
  return element;
}

export function button(label: string, action: () => unknown, className = ""): HTMLButtonElement {
  return el("button", { type: "button", className, onclick: () => void action() }, label);
}

export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function sqlName(...parts: string[]): string {
  return parts.map((part) => `"${part.replaceAll('"', '""')}"`).join(".");
}

/** A button that asks for a file. */
export function fileButton(label: string, take: (file: File) => unknown): HTMLButtonElement {
  return button(label, () => {
    const input = el("input", { type: "file" });
    input.onchange = () => void (input.files?.[0] && take(input.files[0]));
    input.click();
  });
}
