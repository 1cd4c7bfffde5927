package streamschema;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

import org.apache.avro.JsonProperties;
import org.apache.avro.Schema;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;

/** Writes one of Kafka Connect's schemas as Avro, for {@link StandInConverter}. */
final class StandInSchemas {
    private static final Map<String, String> LOGICAL_TYPES = Map.of(
        Decimal.LOGICAL_NAME, "decimal", Date.LOGICAL_NAME, "date", Time.LOGICAL_NAME, "time-millis", Timestamp.LOGICAL_NAME, "timestamp-millis");

    /** Avro defines a record once, and then uses its name. */
    private final Map<String, Schema> records = new HashMap<>();

    private StandInSchemas() {}

    /** A whole key or value is never a union, even if it is optional. */
    static Schema of(org.apache.kafka.connect.data.Schema connect) {
        return new StandInSchemas().required(connect);
    }

    /** Avro's maps have only strings as keys. Any other is a list of entries. */
    static boolean isAvroMap(org.apache.kafka.connect.data.Schema map) {
        return map.keySchema().type() == org.apache.kafka.connect.data.Schema.Type.STRING && !map.keySchema().isOptional();
    }

    /** Returns a decimal, a date or a time as the bytes or the number that stand for it. */
    static Object plain(org.apache.kafka.connect.data.Schema connect, Object value) {
        return switch (String.valueOf(connect.name())) {
            case Decimal.LOGICAL_NAME -> Decimal.fromLogical(connect, (BigDecimal) value);
            case Date.LOGICAL_NAME -> Date.fromLogical(connect, (java.util.Date) value);
            case Time.LOGICAL_NAME -> Time.fromLogical(connect, (java.util.Date) value);
            case Timestamp.LOGICAL_NAME -> Timestamp.fromLogical(connect, (java.util.Date) value);
            default -> value instanceof ByteBuffer buffer ? buffer.array() : value;
        };
    }

    private Schema possiblyNull(org.apache.kafka.connect.data.Schema connect) {
        Schema type = required(connect);
        Schema nothing = Schema.create(Schema.Type.NULL);
        if (!connect.isOptional()) {
            return type;
        }
        // A default must be of the union's first type.
        return connect.defaultValue() == null ? Schema.createUnion(nothing, type) : Schema.createUnion(type, nothing);
    }

    private Schema required(org.apache.kafka.connect.data.Schema connect) {
        if (records.containsKey(connect.name())) {
            return records.get(connect.name());
        }
        Schema avro = switch (connect.type()) {
            case INT8, INT16, INT32 -> Schema.create(Schema.Type.INT);
            case INT64 -> Schema.create(Schema.Type.LONG);
            case FLOAT32 -> Schema.create(Schema.Type.FLOAT);
            case FLOAT64 -> Schema.create(Schema.Type.DOUBLE);
            case BOOLEAN -> Schema.create(Schema.Type.BOOLEAN);
            case STRING -> Schema.create(Schema.Type.STRING);
            case BYTES -> Schema.create(Schema.Type.BYTES);
            case ARRAY -> Schema.createArray(possiblyNull(connect.valueSchema()));
            case MAP -> map(connect);
            case STRUCT -> record(connect);
        };
        describe(avro, connect);
        return avro;
    }

    private Schema map(org.apache.kafka.connect.data.Schema connect) {
        if (isAvroMap(connect)) {
            return Schema.createMap(possiblyNull(connect.valueSchema()));
        }
        List<Schema.Field> entry = List.of(field("key", connect.keySchema()), field("value", connect.valueSchema()));
        return Schema.createArray(Schema.createRecord("io.confluent.connect.avro.MapEntry", null, null, false, entry));
    }

    private Schema record(org.apache.kafka.connect.data.Schema connect) {
        List<Schema.Field> fields = new ArrayList<>();
        for (Field field : connect.fields()) {
            fields.add(field(field.name(), field.schema()));
        }
        Schema record = Schema.createRecord(connect.name(), null, null, false, fields);
        records.put(connect.name(), record);
        return record;
    }

    private Schema.Field field(String name, org.apache.kafka.connect.data.Schema connect) {
        Object ifAbsent = defaultOf(connect);
        if (ifAbsent == null && connect.isOptional()) {
            ifAbsent = JsonProperties.NULL_VALUE;
        }
        return new Schema.Field(name, possiblyNull(connect), null, ifAbsent);
    }

    private static Object defaultOf(org.apache.kafka.connect.data.Schema connect) {
        Object value = connect.defaultValue() == null ? null : plain(connect, connect.defaultValue());
        if (value instanceof byte[] bytes) {
            return new String(bytes, StandardCharsets.ISO_8859_1);
        }
        return value instanceof Short number ? Integer.valueOf(number) : value;
    }

    /** Keeps in properties what Avro has no place for. */
    private static void describe(Schema avro, org.apache.kafka.connect.data.Schema connect) {
        if (connect.type() == org.apache.kafka.connect.data.Schema.Type.INT16) {
            avro.addProp("connect.type", "int16");
        }
        if (Decimal.LOGICAL_NAME.equals(connect.name())) {
            avro.addProp("scale", Integer.valueOf(connect.parameters().get(Decimal.SCALE_FIELD)));
            avro.addProp("precision", Integer.valueOf(connect.parameters().getOrDefault("connect.decimal.precision", "64")));
        }
        addUnlessNull(avro, "connect.doc", connect.doc());
        addUnlessNull(avro, "connect.version", connect.version());
        addUnlessNull(avro, "connect.parameters", connect.parameters());
        addUnlessNull(avro, "connect.default", defaultOf(connect));
        addUnlessNull(avro, "connect.name", connect.name());
        addUnlessNull(avro, "logicalType", LOGICAL_TYPES.get(String.valueOf(connect.name())));
    }

    private static void addUnlessNull(Schema avro, String property, Object value) {
        if (value != null) {
            avro.addProp(property, value);
        }
    }
}
