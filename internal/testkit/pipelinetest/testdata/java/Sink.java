package streamschema;

import java.time.Duration;
import java.util.List;
import java.util.Map;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.connect.storage.Converter;

/** Reads some records of a topic with Confluent's AvroConverter, as a sink would. It fails if that does. */
public final class Sink {
    private Sink() {}

    /** The arguments are a broker, a topic, a registry's URL, and how many records there are. */
    public static void main(String[] arguments) throws ReflectiveOperationException {
        String topic = arguments[1];
        Converter keys = converter(arguments[2], true);
        Converter values = converter(arguments[2], false);
        Map<String, Object> settings = Map.of("bootstrap.servers", arguments[0], "auto.offset.reset", "earliest");
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
            consumer.assign(partitions);
            for (int left = Integer.parseInt(arguments[3]); left > 0;) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    keys.toConnectData(topic, record.headers(), record.key());
                    values.toConnectData(topic, record.headers(), record.value());
                    left--;
                }
            }
        }
    }

    private static Converter converter(String registry, boolean isKey) throws ReflectiveOperationException {
        Converter converter = Class.forName("io.confluent.connect.avro.AvroConverter").asSubclass(Converter.class).getConstructor().newInstance();
        converter.configure(Map.of("schema.registry.url", registry), isKey);
        return converter;
    }
}
