import { ImageOff } from 'lucide-react';
import { Children, createElement, type ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { Highlighted } from './highlight';

const PLUGINS = [remarkGfm];

const highlighted = (children: ReactNode) =>
  Children.map(children, (child) => (typeof child === 'string' ? <Highlighted text={child} /> : child));

const inline =
  (tag: string, className?: string) =>
  ({ children, style }: { children?: ReactNode; style?: object }) =>
    createElement(tag, { className, style }, highlighted(children));

const COMPONENTS: Components = {
  ...Object.fromEntries(['p', 'li', 'em', 'strong', 'del', 'code', 'td', 'th'].map((tag) => [tag, inline(tag)])),
  // An agent's headings are no part of the page's outline.
  ...Object.fromEntries(
    [1, 2, 3, 4, 5, 6].map((level) => [`h${level}`, inline('p', `markdown-h${Math.min(level, 3)}`)]),
  ),
  a: ({ href = '', children }) =>
    /^https?:\/\//i.test(href) ? (
      <a className="link" href={href} title={href} target="_blank" rel="noreferrer nofollow">
        {highlighted(children)}
      </a>
    ) : (
      <>
        {highlighted(children)} {!href.startsWith('#') && <code className="faint">{href}</code>}
      </>
    ),
  img: ({ src, alt }) => (
    <span className="markdown-image">
      <ImageOff role="img" aria-label="Image, not loaded" /> {alt} <code>{src?.slice(0, 200)}</code>
    </span>
  ),
  input: ({ checked }) => (checked ? '☑' : '☐'),
};

/** HTML stays text, images are named but not loaded, and only web addresses become links. */
export default function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown" dir="auto">
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS} urlTransform={(url) => url}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
