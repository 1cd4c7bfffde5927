package streamschema;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;

/**
 * Stands in for Confluent's AvroConverter, which is not on Maven Central. It is for the tests only.
 * It registers each schema under its topic's subject, and writes the id and then the Avro.
 */
public final class StandInConverter implements Converter {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private record Registration(String topic, Schema schema) {}

    private final Map<Registration, Integer> ids = new HashMap<>();
    private String registry;
    private String subjectSuffix;
    private boolean keepsNulls;

    @Override
    public void configure(Map<String, ?> settings, boolean isKey) {
        registry = String.valueOf(settings.get("schema.registry.url"));
        subjectSuffix = isKey ? "-key" : "-value";
        keepsNulls = "true".equals(settings.get("ignore.default.for.nullables"));
    }

    @Override
    public byte[] fromConnectData(String topic, Schema schema, Object value) {
        if (value == null) {
            return null;
        }
        int id = ids.computeIfAbsent(new Registration(topic, schema), this::register);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(ByteBuffer.allocate(5).put((byte) 0).putInt(id).array());
        try {
            writeRequired(EncoderFactory.get().directBinaryEncoder(out, null), schema, value);
        } catch (IOException e) {
            throw new DataException(e);
        }
        return out.toByteArray();
    }

    @Override
    public SchemaAndValue toConnectData(String topic, byte[] value) {
        throw new DataException("the tests have no sink");
    }

    private int register(Registration registration) {
        try {
            String body = JSON.writeValueAsString(Map.of("schema", StandInSchemas.of(registration.schema()).toString()));
            HttpRequest request = HttpRequest.newBuilder(URI.create(registry + "/subjects/" + registration.topic() + subjectSuffix + "/versions"))
                .header("Content-Type", "application/vnd.schemaregistry.v1+json")
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
            HttpResponse<String> reply = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
            if (reply.statusCode() != 200) {
                throw new DataException("the registry answered " + reply.statusCode() + ": " + reply.body());
            }
            return JSON.readTree(reply.body()).get("id").asInt();
        } catch (IOException | InterruptedException e) {
            throw new DataException(e);
        }
    }

    private void write(Encoder out, Schema schema, Object value) throws IOException {
        if (schema.isOptional()) {
            int nullBranch = schema.defaultValue() == null ? 0 : 1;
            out.writeIndex(value == null ? nullBranch : 1 - nullBranch);
            if (value == null) {
                return;
            }
        }
        writeRequired(out, schema, value);
    }

    private void writeRequired(Encoder out, Schema schema, Object logical) throws IOException {
        Object value = StandInSchemas.plain(schema, logical);
        switch (schema.type()) {
            case INT8, INT16, INT32, INT64 -> out.writeLong(((Number) value).longValue());
            case FLOAT32 -> out.writeFloat((Float) value);
            case FLOAT64 -> out.writeDouble((Double) value);
            case BOOLEAN -> out.writeBoolean((Boolean) value);
            case STRING -> out.writeString((String) value);
            case BYTES -> out.writeBytes((byte[]) value);
            case ARRAY -> writeArray(out, schema, (List<?>) value);
            case MAP -> writeMap(out, schema, (Map<?, ?>) value);
            case STRUCT -> writeStruct(out, schema, (Struct) value);
        }
    }

    private void writeArray(Encoder out, Schema schema, List<?> items) throws IOException {
        out.writeArrayStart();
        out.setItemCount(items.size());
        for (Object item : items) {
            write(out, schema.valueSchema(), item);
        }
        out.writeArrayEnd();
    }

    /** A map and a list of entries have the same bytes. */
    private void writeMap(Encoder out, Schema schema, Map<?, ?> entries) throws IOException {
        out.writeMapStart();
        out.setItemCount(entries.size());
        for (Map.Entry<?, ?> entry : entries.entrySet()) {
            write(out, schema.keySchema(), entry.getKey());
            write(out, schema.valueSchema(), entry.getValue());
        }
        out.writeMapEnd();
    }

    private void writeStruct(Encoder out, Schema schema, Struct struct) throws IOException {
        for (Field field : schema.fields()) {
            boolean keepsNull = keepsNulls && field.schema().isOptional();
            write(out, field.schema(), keepsNull ? struct.getWithoutDefault(field.name()) : struct.get(field));
        }
    }
}
