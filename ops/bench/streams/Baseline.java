import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;

/**
 * Kafka Streams, exactly once, enriching nothing: it decodes each record and encodes an event that
 * Waybill made earlier.
 *
 * <p>Arguments: brokers, group, input, output, events file, json|avro, tuned|default, schemas folder.
 */
public final class Baseline {
  /** The length of Schema Registry's framing. */
  private static final int FRAME = 5;

  private Baseline() {}

  /** One thread's way of reading records and writing events of type {@code T}. */
  private interface Codec<T> {
    Object readRecord(byte[] value) throws IOException;

    T readEvent(byte[] value) throws IOException;

    byte[] writeEvent(T event) throws IOException;
  }

  private static final class Json implements Codec<JsonNode> {
    private final ObjectMapper mapper = new ObjectMapper();

    @Override
    public Object readRecord(byte[] value) throws IOException {
      return mapper.readTree(value);
    }

    @Override
    public JsonNode readEvent(byte[] value) throws IOException {
      return mapper.readTree(value);
    }

    @Override
    public byte[] writeEvent(JsonNode event) throws IOException {
      return mapper.writeValueAsBytes(event);
    }
  }

  private static final class Avro implements Codec<GenericRecord> {
    private final GenericDatumReader<GenericRecord> records;
    private final GenericDatumReader<GenericRecord> events;
    private final GenericDatumWriter<GenericRecord> writer;
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private byte[] frame;
    private BinaryDecoder decoder;
    private BinaryEncoder encoder;

    Avro(String folder) throws IOException {
      Schema input = new Schema.Parser().parse(new File(folder, "consignment.avsc"));
      Schema output = new Schema.Parser().parse(new File(folder, "enriched.avsc"));
      GenericData data = new GenericData().setFastReaderEnabled(true);
      records = new GenericDatumReader<>(input, input, data);
      events = new GenericDatumReader<>(output, output, data);
      writer = new GenericDatumWriter<>(output, data);
    }

    private BinaryDecoder datum(byte[] value) {
      decoder = DecoderFactory.get().binaryDecoder(value, FRAME, value.length - FRAME, decoder);
      return decoder;
    }

    @Override
    public Object readRecord(byte[] value) throws IOException {
      return records.read(null, datum(value));
    }

    @Override
    public GenericRecord readEvent(byte[] value) throws IOException {
      frame = Arrays.copyOf(value, FRAME);
      return events.read(null, datum(value));
    }

    @Override
    public byte[] writeEvent(GenericRecord event) throws IOException {
      out.reset();
      out.write(frame);
      encoder = EncoderFactory.get().binaryEncoder(out, encoder);
      writer.write(event, encoder);
      encoder.flush();
      return out.toByteArray();
    }
  }

  /** One thread's events, handed out in turn. */
  private static final class Step<T> {
    private final Codec<T> codec;
    private final List<T> events = new ArrayList<>();
    private int next;

    /** The file holds each event after its length, as four bytes. */
    Step(Codec<T> codec, String file) throws IOException {
      this.codec = codec;
      ByteBuffer all = ByteBuffer.wrap(Files.readAllBytes(Path.of(file)));
      while (all.hasRemaining()) {
        byte[] event = new byte[all.getInt()];
        all.get(event);
        events.add(codec.readEvent(event));
      }
    }

    byte[] apply(byte[] value) {
      try {
        next = (next + 1) % events.size();
        return codec.readRecord(value) == null ? null : codec.writeEvent(events.get(next));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Step<?> step(String[] args) {
    try {
      return args[5].equals("avro")
          ? new Step<>(new Avro(args[7]), args[4])
          : new Step<>(new Json(), args[4]);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static void main(String[] args) throws IOException {
    Properties settings = new Properties();
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, args[0]);
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, args[1]);
    settings.put(StreamsConfig.STATE_DIR_CONFIG, args[4] + ".state");
    settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
    if (args[6].equals("tuned")) {
      settings.put(
          StreamsConfig.NUM_STREAM_THREADS_CONFIG, Runtime.getRuntime().availableProcessors());
      settings.put(StreamsConfig.producerPrefix("batch.size"), 256 << 10);
      settings.put(StreamsConfig.producerPrefix("compression.type"), "lz4");
    }
    ThreadLocal<Step<?>> steps = ThreadLocal.withInitial(() -> step(args));
    StreamsBuilder topology = new StreamsBuilder();
    topology.stream(args[2], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
        .mapValues(value -> steps.get().apply(value))
        .to(args[3], Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
    KafkaStreams streams = new KafkaStreams(topology.build(), settings);
    Runtime.getRuntime().addShutdownHook(new Thread(streams::close));
    streams.start();
  }
}
