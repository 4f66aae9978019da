export { createSink, type Refusal, type Sink, type SinkRecord } from './sink.ts';
export { matchesTags } from './tags.ts';
export { createTransformer, type RecordTransformer } from './transformer.ts';
