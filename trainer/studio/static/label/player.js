// Playing, and the dash-cam video. While the video runs it is the clock, so the two cannot drift apart.
import { byId, offer } from "../../common/dom.js";
import { clock } from "../../common/words.js";
import { driveOf, folder, remark } from "../folder.js";
import { address } from "../server.js";
import { bench, choose, inDrive, length, moved, on, seek, setView } from "./bench.js";

const video = byId("video");
let source = "";
let offsetS = 0;
let playing = null; // { untilS, lastMs }
let isLiningUp = false;
let isBehind = false;

const videoTime = () => bench.cursor - bench.drive.first - offsetS;
const isCovered = () => Boolean(source) && !video.error && videoTime() >= 0 && videoTime() < video.duration - 0.01;

function showNote() {
  const outside = videoTime() < 0 ? `The video starts at ${clock(offsetS, 1)}.` : "The video has ended.";
  const note = video.error
    ? "This browser cannot play the file. Convert it to MP4 with H.264."
    : isLiningUp
      ? "Find a jolt or a start in the video, put the cursor on it in the signals, and press Match."
      : video.readyState && !isCovered() && outside;
  video.style.opacity = note && !isLiningUp ? 0.2 : 1;
  Object.assign(byId("video-note"), { hidden: !note, textContent: note || "" });
}

/** Seeks that come while one is under way are made up for when it ends. */
function bringVideo() {
  if (!source || !bench.drive) return;
  showNote();
  isBehind = video.seeking;
  if (isLiningUp || !video.readyState || video.seeking) return;
  const wanted = Math.min(Math.max(videoTime(), 0), video.duration);
  if (Math.abs(video.currentTime - wanted) > 0.002) video.currentTime = wanted;
}

function tick(run, nowMs) {
  if (playing !== run) return;
  if (!bench.drive) return pause();
  const pace = Number(byId("pace").value);
  if (isCovered() && !(video.ended && videoTime() > video.duration - 0.5)) {
    if (video.playbackRate !== pace) video.playbackRate = pace;
    if (video.paused) {
      bringVideo();
      video.play().catch(() => {}); // a pause may come before it has started
    } else if (!video.seeking && !isBehind) bench.cursor = inDrive(bench.drive.first + offsetS + video.currentTime);
  } else {
    bench.cursor = inDrive(bench.cursor + (pace * (nowMs - (run.lastMs ?? nowMs))) / 1000);
    video.pause();
    bringVideo();
  }
  run.lastMs = nowMs;
  const width = length(bench.view);
  if (bench.cursor > bench.view.end - 0.05 * width) setView(bench.cursor - 0.2 * width, width);
  moved();
  if (bench.cursor >= Math.min(run.untilS, bench.drive.last)) pause();
  else requestAnimationFrame((time) => tick(run, time));
}

export function play(untilS = Infinity) {
  if (isLiningUp) return;
  if (bench.cursor >= bench.drive.last) seek(bench.drive.first);
  const run = (playing = { untilS });
  byId("play").textContent = "Pause";
  requestAnimationFrame((time) => tick(run, time));
}

export function pause() {
  playing = null;
  video.pause();
  byId("play").textContent = "Play";
  bringVideo();
}

export const isPlaying = () => Boolean(playing);

/** Playing lets go of the span, so that a class's key marks what is passing. */
export function togglePlay() {
  if (playing) return pause();
  choose({ marked: bench.marked });
  play();
}

function setLiningUp(on) {
  if (on) pause();
  video.controls = isLiningUp = on;
  byId("line-up").textContent = on ? "Match" : "Line up…";
  byId("line-up").classList.toggle("primary", on);
  bringVideo();
}

export function stopLiningUp() {
  const was = isLiningUp;
  if (was) setLiningUp(false);
  return was;
}

let offered;

function showVideo() {
  const drive = driveOf(bench.key);
  if (!drive || drive === offered) return;
  offered = drive;
  const none = folder.videos.length ? "None" : "None: drop one in";
  offer(byId("video-file"), [["", none], ...folder.videos.map((key) => [key, key])], drive.video);
  byId("video-offset").value = offsetS = drive.video_offset_s;
  byId("screen").hidden = !drive.video;
  if (drive.video !== source) {
    source = drive.video;
    if (source) video.src = address("video", { video: source });
    else video.pause();
  }
  setLiningUp(false);
}

async function change(changes) {
  await remark(driveOf(bench.key), changes);
  offered = undefined;
  showVideo();
}

byId("video-file").onchange = ({ target }) => change({ video: target.value });
byId("video-offset").onchange = ({ target }) => change({ video_offset_s: Number(target.value) });
byId("line-up").onclick = () => {
  if (!isLiningUp) return setLiningUp(true);
  video.pause();
  return change({ video_offset_s: Number((bench.cursor - bench.drive.first - video.currentTime).toFixed(3)) });
};
byId("play").onclick = togglePlay;
video.onclick = () => isLiningUp || togglePlay();
video.onloadedmetadata = video.onerror = bringVideo;
video.onseeked = () => isBehind && bringVideo();
on("sought", bringVideo);
on("changed", showVideo);
