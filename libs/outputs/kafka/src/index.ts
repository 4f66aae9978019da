export { checkKafka } from './check.ts';
export { followTopic } from './follow.ts';
export { TopicProducer } from './producer.ts';
