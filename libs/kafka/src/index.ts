export { checkKafka } from './check.ts';
export { followTopic, type FollowOptions } from './follow.ts';
export { TopicProducer } from './producer.ts';
