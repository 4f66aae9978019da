# Reads a topic as Amba's consumers do: kafka-python 2.0.2, the 0.10 protocol, a group, and from
# the topic's end. Prints "ready" once it has its place, and then each value as a line.
import sys

from kafka import KafkaConsumer, __version__

assert __version__ == "2.0.2"
brokers, topic = sys.argv[1:]
consumer = KafkaConsumer(topic, bootstrap_servers=brokers, group_id="amba", api_version=(0, 10))
while not consumer.assignment():
    consumer.poll(100)
for partition in consumer.assignment():
    consumer.position(partition)
print("ready", flush=True)
for message in consumer:
    print(message.value.decode("utf-8"), flush=True)
