"use strict";

// The playback controls of a replay. The game's drawing.js has already defined `drawing`.
readPageData().then((game) => {
  const FRAMES_PER_SECOND = 2;
  const MAX_ELAPSED_MILLISECONDS = 500; // a hidden tab resumes at the frame where it stopped
  const getElement = (id) => document.getElementById(id);
  const [playButton, scrubber, speedSelect] = ["play", "scrubber", "speed"].map(getElement);
  const lastIndex = game.frames.length - 1;
  let frameIndex = 0;
  let animationId = null;

  const renderFrame = drawing(getElement("stage"), { ...game, go: (index = frameIndex) => showFrame(index) });

  function showFrame(index) {
    frameIndex = Math.max(0, Math.min(lastIndex, index));
    scrubber.value = frameIndex;
    getElement("caption").textContent = renderFrame(frameIndex) ?? `Frame ${frameIndex} of ${lastIndex}`;
  }

  function pausePlayback() {
    cancelAnimationFrame(animationId);
    animationId = null;
    playButton.setAttribute("aria-pressed", false);
  }

  function startPlayback() {
    if (frameIndex === lastIndex) showFrame(0);
    let previousTime = performance.now();
    let pendingFrames = 1;
    function advancePlayback(time) {
      const elapsedSeconds = Math.max(0, Math.min(time - previousTime, MAX_ELAPSED_MILLISECONDS)) / 1000;
      previousTime = time;
      pendingFrames += elapsedSeconds * FRAMES_PER_SECOND * speedSelect.value;
      if (pendingFrames >= 1) showFrame(frameIndex + Math.floor(pendingFrames));
      pendingFrames %= 1;
      if (frameIndex === lastIndex) pausePlayback();
      else animationId = requestAnimationFrame(advancePlayback);
    }
    animationId = requestAnimationFrame(advancePlayback);
    playButton.setAttribute("aria-pressed", true);
  }

  function seekToFrame(index) {
    pausePlayback();
    showFrame(index);
  }

  function changeSpeed(delta) {
    speedSelect.selectedIndex = Math.max(0, Math.min(speedSelect.length - 1, speedSelect.selectedIndex + delta));
  }

  const togglePlayback = () => (animationId === null ? startPlayback() : pausePlayback());
  const keyHandlers = {
    " ": togglePlayback,
    ArrowLeft: (stride) => seekToFrame(frameIndex - stride),
    ArrowRight: (stride) => seekToFrame(frameIndex + stride),
    Home: () => seekToFrame(0),
    End: () => seekToFrame(lastIndex),
    "+": () => changeSpeed(1),
    "=": () => changeSpeed(1),
    "-": () => changeSpeed(-1),
  };

  playButton.onclick = togglePlayback;
  getElement("first").onclick = keyHandlers.Home;
  getElement("last").onclick = keyHandlers.End;
  getElement("back").onclick = () => keyHandlers.ArrowLeft(1);
  getElement("next").onclick = () => keyHandlers.ArrowRight(1);
  scrubber.max = lastIndex;
  scrubber.oninput = () => seekToFrame(scrubber.valueAsNumber);

  // Space activates a focused button, so a click must not move the focus to one.
  document.onmousedown = (event) => {
    if (event.target.closest("button")) event.preventDefault();
  };
  document.onkeydown = (event) => {
    const nativeTargets = event.key === " " ? "button, input:not(#scrubber)" : "input:not(#scrubber)";
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches(nativeTargets)) return;
    if (!Object.hasOwn(keyHandlers, event.key)) return;
    event.preventDefault();
    keyHandlers[event.key](event.shiftKey ? 10 : 1);
  };

  showFrame(0);
  document.body.dataset.ready = "";
});
