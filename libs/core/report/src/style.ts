/** The colours differ in lightness too, for grey print and colour-blind readers. */
export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --ink: #1b1f24; --faint: #57606a; --line: #d0d7de;
  --panel: #f4f6f8; --blue: #1f5fa8; --green: #4cb891; --grey: #b4bac2; --purple: #8a4fb5; --orange: #f0902b }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #12161b; --ink: #e6e9ed; --faint: #a0a9b4; --line: #39414b; --panel: #1c222a;
    --blue: #4b8fdc; --green: #7fdcb8; --grey: #69727d; --purple: #b98ae0; --orange: #ffb060 }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 1rem/1.5 system-ui, sans-serif }
main { max-width: 62rem; margin: auto; padding: 1rem; overflow-wrap: break-word }
h1 { margin-bottom: 0 }
h2 { margin: 2.2rem 0 .6rem; font-size: 1.25rem; break-after: avoid }
blockquote { margin: 0; padding: .8rem 1rem; background: var(--panel); border-left: 4px solid var(--blue) }
code { font: .9em ui-monospace, monospace; white-space: pre-wrap }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: .875rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem 1rem .3rem 0; border-bottom: 1px solid var(--line); text-align: left;
  vertical-align: top; white-space: nowrap }
th { vertical-align: bottom; white-space: normal }
.figure { text-align: right }
.long { min-width: 10rem; white-space: normal; overflow-wrap: anywhere }
figure, tr { break-inside: avoid }
figure { margin: 1rem 0 }
figure.small { display: inline-block; box-sizing: border-box; width: min(100%, 20rem); margin: .5rem 0;
  padding-right: 1rem; vertical-align: bottom; font-size: .875rem }
figcaption span { display: inline-block; margin-left: 1rem; font-size: .875rem }
figcaption i { display: inline-block; width: .75em; height: .75em; margin-right: .35em;
  background: currentColor; print-color-adjust: exact }
small { display: flex; flex-wrap: wrap; justify-content: space-between; column-gap: 1rem;
  min-width: fit-content; color: var(--faint) }
svg { display: block; width: 100%; height: 9rem; border-top: 1px dashed var(--line);
  border-bottom: 1px solid var(--faint) }
.small svg { height: 4rem }
rect { fill: currentColor }
.blue { color: var(--blue) } .green { color: var(--green) } .grey { color: var(--grey) }
.purple { color: var(--purple) } .orange { color: var(--orange) }
@media print {
  :root { color-scheme: light; font-size: 10pt }
  main { max-width: none; padding: 0 }
  .table { overflow: visible }
  table { font-size: .75rem }
  th, td { padding-right: .6rem }
  .long { min-width: 5rem }
}
`;
