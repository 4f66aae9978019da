/** The files of page/, bundled by tools/build-page.js: their text by name. */
declare module 'virtual:page-files' {
  const files: Record<string, string>;
  export default files;
}
