import Render from "markdown-to-jsx/react";
import { type ComponentProps, memo, type ReactNode } from "react";
import "./markdown.css";

/** Longer text is shown as it is, for the time that parsing it could take. */
const MAX_PARSED = 200_000;

function Outside({ href, children }: ComponentProps<"a">): ReactNode {
  if (!/^(https?|mailto):/i.test(href ?? "")) return children;
  return (
    <a href={href} target="_blank" rel="noreferrer noopener">
      {children}
    </a>
  );
}

const options = {
  disableParsingRawHTML: true,
  forceBlock: true,
  wrapper: null,
  slugify: () => "",
  overrides: {
    a: Outside,
    img: ({ src, alt }: ComponentProps<"img">) => <Outside href={src}>{alt || "image"}</Outside>,
    input: ({ checked }: ComponentProps<"input">) => (checked ? "☑" : "☐"),
  },
};

/** Untrusted Markdown. HTML in it stays text, and an image is only a link, so that it loads nothing. */
export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const plain = text.replace(/^\uFEFF/, "");
  return (
    <div className="markdown">
      {plain.length > MAX_PARSED ? <pre>{plain}</pre> : <Render options={options}>{plain}</Render>}
    </div>
  );
});
