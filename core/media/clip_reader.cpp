#include "core/media/clip_reader.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <optional>

#include "core/base/text.h"

namespace calotype {
namespace {

constexpr const char* kContainers = "mov,matroska,avi,flv,asf,mpeg,mpegts,ogg,gif,bmp_pipe";
constexpr int kIoBufferBytes = 1 << 16;
constexpr int kSmallestHdHeight = 720;

void expect_sound(bool sound) {
  if (!sound) throw UnusableFile("its data is cut short or damaged");
}

/// The stream's display matrix as an EXIF orientation.
int stream_orientation(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
  const AVPacketSideData* side = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  const void* data = side != nullptr ? side->data : nullptr;
#else
  const void* data = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
  if (data == nullptr) return 1;
  // A stored (x, y) is shown at (a x + c y, b x + d y).
  const auto* matrix = static_cast<const int32_t*>(data);
  const int64_t a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
  if (std::abs(a) >= std::abs(b)) return a >= 0 ? (d >= 0 ? 1 : 4) : (d >= 0 ? 2 : 3);
  return b > 0 ? (c > 0 ? 5 : 6) : (c > 0 ? 8 : 7);
}

/// Untagged, only grey and JPEG's own formats go from 0 to the largest value.
bool has_full_range(const AVFrame& frame) {
  if (frame.color_range != AVCOL_RANGE_UNSPECIFIED) return frame.color_range == AVCOL_RANGE_JPEG;
  const AVPixFmtDescriptor& format = *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  return format.nb_components < 3 || std::string_view(format.name).starts_with("yuvj");
}

/// Untagged video is taken as players take it: BT.709 from 720 lines up, BT.601 below.
void set_colour_matrix(SwsContext* scaler, const AVFrame& frame) {
  const int assumed =
      std::min(frame.width, frame.height) >= kSmallestHdHeight ? SWS_CS_ITU709 : SWS_CS_ITU601;
  const int* matrix =
      sws_getCoefficients(frame.colorspace == AVCOL_SPC_UNSPECIFIED ? assumed : frame.colorspace);
  constexpr int kUnchanged = 1 << 16;
  sws_setColorspaceDetails(scaler, matrix, has_full_range(frame) ? 1 : 0, matrix, 1, 0, kUnchanged,
                           kUnchanged);
}

void lay_on_background(Image& rgba, Colour background) {
  for (size_t at = 0; at < rgba.pixels.size(); at += 4) {
    uint8_t* pixel = &rgba.pixels[at];
    for (int channel = 0; channel < 3; ++channel) {
      pixel[channel] = (pixel[channel] * pixel[3] + background[channel] * (255 - pixel[3]) + 127) / 255;
    }
  }
}

bool frame_has_alpha(const AVFrame& frame) {
  return (av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format))->flags & AV_PIX_FMT_FLAG_ALPHA) != 0;
}

}  // namespace

void silence_ffmpeg() {
  static std::once_flag silenced;
  std::call_once(silenced, [] { av_log_set_level(AV_LOG_QUIET); });
}

/// What FFmpeg reads through. Exceptions cannot cross its C frames.
struct SliceCursor {
  const SliceReader* file = nullptr;
  int64_t position = 0;

  static int read(void* opaque, uint8_t* buffer, int most) {
    auto& cursor = *static_cast<SliceCursor*>(opaque);
    try {
      const std::string bytes = cursor.file->read(cursor.position, most);
      std::ranges::copy(bytes, buffer);
      cursor.position += std::ssize(bytes);
      return bytes.empty() ? AVERROR_EOF : static_cast<int>(bytes.size());
    } catch (const std::exception&) {
      return AVERROR(EIO);
    }
  }

  static int64_t seek(void* opaque, int64_t offset, int whence) {
    auto& cursor = *static_cast<SliceCursor*>(opaque);
    const auto size = static_cast<int64_t>(cursor.file->size());
    if ((whence & AVSEEK_SIZE) != 0) return size;
    whence &= ~AVSEEK_FORCE;
    const int64_t target = offset + (whence == SEEK_CUR ? cursor.position : whence == SEEK_END ? size : 0);
    return target < 0 ? AVERROR(EINVAL) : cursor.position = target;
  }
};

struct ClipReader::State {
  SliceCursor cursor;
  AVIOContext* io = nullptr;
  AVFormatContext* container = nullptr;
  AVStream* stream = nullptr;
  AVCodecContext* decoder = nullptr;
  AVPacket* packet = av_packet_alloc();
  AVFrame* frame = av_frame_alloc();
  AVFrame* previous = av_frame_alloc();
  AVFrame* converted = av_frame_alloc();
  SwsContext* scaler = nullptr;

  Size stored_size;  ///< in square pixels
  int orientation = 1;
  std::optional<int64_t> tick;
  int64_t usual_gap = 1;
  int64_t end_tick = 0;
  double seconds_read = 0;  ///< of any stream

  ~State() {
    sws_freeContext(scaler);
    av_frame_free(&converted);
    av_frame_free(&previous);
    av_frame_free(&frame);
    av_packet_free(&packet);
    avcodec_free_context(&decoder);
    avformat_close_input(&container);
    if (io != nullptr) av_freep(static_cast<void*>(&io->buffer));
    avio_context_free(&io);
  }
};

ClipReader::ClipReader(const SliceReader& file) : state_(std::make_unique<State>()) {
  silence_ffmpeg();
  if (file.size() == 0) throw UnusableFile("it is empty");
  state_->cursor.file = &file;
  open_container();
  open_decoder();
}

ClipReader::~ClipReader() = default;

void ClipReader::open_container() {
  State& state = *state_;
  state.io = avio_alloc_context(static_cast<uint8_t*>(av_malloc(kIoBufferBytes)), kIoBufferBytes, 0,
                                &state.cursor, SliceCursor::read, nullptr, SliceCursor::seek);
  state.container = avformat_alloc_context();
  state.container->pb = state.io;
  state.container->format_whitelist = av_strdup(kContainers);
  state.container->protocol_whitelist = av_strdup("none");
  if (avformat_open_input(&state.container, "", nullptr, nullptr) < 0) {
    throw UnusableFile("its content is not a picture or video in a known format, or it is cut short");
  }
  expect_sound(avformat_find_stream_info(state.container, nullptr) >= 0);
  const int best = av_find_best_stream(state.container, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (best < 0 || (state.container->streams[best]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
    throw UnusableFile("it has no video track");
  }
  state.stream = state.container->streams[best];
}

void ClipReader::open_decoder() {
  State& state = *state_;
  const AVCodecParameters& coding = *state.stream->codecpar;
  const AVCodec* codec = avcodec_find_decoder(coding.codec_id);
  if (codec == nullptr)
    throw UnusableFile(cat("this FFmpeg cannot decode ", avcodec_get_name(coding.codec_id)));
  expect_sound(coding.width > 0 && coding.height > 0);

  const AVRational pixel_shape = av_guess_sample_aspect_ratio(state.container, state.stream, nullptr);
  const double stretch = pixel_shape.num > 0 ? std::clamp(av_q2d(pixel_shape), 0.1, 10.0) : 1;
  state.stored_size = {std::max(1, static_cast<int>(std::lround(coding.width * stretch))), coding.height};
  check_pixel_limit(state.stored_size);
  state.orientation = stream_orientation(*state.stream);
  if (const AVRational rate = av_guess_frame_rate(state.container, state.stream, nullptr); rate.num > 0) {
    state.usual_gap = std::max<int64_t>(1, av_rescale_q(1, av_inv_q(rate), state.stream->time_base));
  }

  state.decoder = avcodec_alloc_context3(codec);
  expect_sound(avcodec_parameters_to_context(state.decoder, &coding) >= 0);
  state.decoder->pkt_timebase = state.stream->time_base;
  state.decoder->max_pixels = kMostPixels;
  state.decoder->thread_count = 1;  // callers work on several files at once
  expect_sound(avcodec_open2(state.decoder, codec, nullptr) >= 0);
}

Size ClipReader::size() const {
  return upright_size(state_->stored_size, state_->orientation);
}

double ClipReader::tick_seconds() const {
  return av_q2d(state_->stream->time_base);
}

bool ClipReader::seek(int64_t tick) {
  const std::string_view container = state_->container->iformat->name;
  if (!container.starts_with("mov") && !container.starts_with("matroska")) return false;
  return av_seek_frame(state_->container, state_->stream->index, tick, AVSEEK_FLAG_BACKWARD) >= 0;
}

void ClipReader::feed_decoder() {
  State& state = *state_;
  AVPacket& packet = *state.packet;
  do {
    av_packet_unref(&packet);
    const int status = av_read_frame(state.container, &packet);
    if (status == AVERROR_EOF) return expect_sound(avcodec_send_packet(state.decoder, nullptr) >= 0);
    expect_sound(status >= 0);
    const int64_t start = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
    if (start == AV_NOPTS_VALUE) continue;
    const int64_t end = av_sat_add64(start, packet.duration);
    const AVStream* stream = state.container->streams[packet.stream_index];
    state.seconds_read = std::max(state.seconds_read, static_cast<double>(end) * av_q2d(stream->time_base));
    if (stream == state.stream && (packet.flags & AV_PKT_FLAG_DISCARD) == 0) {
      state.end_tick = std::max(state.end_tick, end);
    }
  } while (packet.stream_index != state.stream->index || packet.size == 0);
  expect_sound((packet.flags & AV_PKT_FLAG_CORRUPT) == 0 && avcodec_send_packet(state.decoder, &packet) >= 0);
}

bool ClipReader::next() {
  State& state = *state_;
  std::swap(state.frame, state.previous);
  int status = 0;
  while ((status = avcodec_receive_frame(state.decoder, state.frame)) == AVERROR(EAGAIN)) feed_decoder();
  if (status == AVERROR_EOF) return false;
  expect_sound(status >= 0 && state.frame->decode_error_flags == 0);
  const int64_t stated = state.frame->best_effort_timestamp;
  if (stated != AV_NOPTS_VALUE && (!state.tick || stated > *state.tick)) {
    state.tick = stated;
  } else {
    state.tick = state.tick ? av_sat_add64(*state.tick, stated == AV_NOPTS_VALUE ? state.usual_gap : 1) : 0;
  }
  return true;
}

int64_t ClipReader::tick() const {
  return *state_->tick;
}

int64_t ClipReader::end_tick() const {
  return state_->end_tick;
}

void ClipReader::expect_declared_length() const {
  const AVFormatContext& container = *state_->container;
  if (container.duration <= 0 || container.duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return;
  const double declared = static_cast<double>(container.duration) / AV_TIME_BASE;
  if (state_->seconds_read < 0.9 * declared - 0.25) {
    throw UnusableFile(cat("it is cut short: it holds ", format_fixed(state_->seconds_read, 1), " s of ",
                           format_fixed(declared, 1)));
  }
}

bool ClipReader::has_alpha() const {
  return frame_has_alpha(*state_->frame);
}

Picture ClipReader::picture(Colour background) {
  return convert(*state_->frame, background);
}

Picture ClipReader::previous_picture(Colour background) {
  return convert(*state_->previous, background);
}

Picture ClipReader::convert(const AVFrame& frame, Colour background) {
  State& state = *state_;
  const auto [width, height] = state.stored_size;
  AVFrame& converted = *state.converted;
  if (converted.data[0] == nullptr) {  // FFmpeg's own buffer has the padding that its vector code writes into
    converted.format = AV_PIX_FMT_RGBA;
    converted.width = width;
    converted.height = height;
    expect_sound(av_frame_get_buffer(&converted, 0) >= 0);
  }
  state.scaler = sws_getCachedContext(
      state.scaler, frame.width, frame.height, static_cast<AVPixelFormat>(frame.format), width, height,
      AV_PIX_FMT_RGBA, SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_BITEXACT, nullptr, nullptr,
      nullptr);
  expect_sound(state.scaler != nullptr);
  set_colour_matrix(state.scaler, frame);
  sws_scale(state.scaler, frame.data, frame.linesize, 0, frame.height, converted.data, converted.linesize);

  Image rgba = Image::filled(width, height, 4, 0);
  for (int y = 0; y < height; ++y) {
    std::memcpy(&rgba.pixels[rgba.offset(0, y)], converted.data[0] + int64_t{y} * converted.linesize[0],
                rgba.offset(0, 1));
  }
  rgba = turn_upright(std::move(rgba), state.orientation);
  if (!frame_has_alpha(frame)) return {take_channels(rgba, 0, 3)};
  lay_on_background(rgba, background);
  return {take_channels(rgba, 0, 3), take_channels(rgba, 3, 1)};
}

}  // namespace calotype
